package bayes

import "github.com/occam-bayes/occam/estimate"

func posteriorMode(s Sampling) Method {
	return Method{Name: "map", flags: "restarts", optimizer: estimate.LBFGS{Starts: s.Restarts}}
}

func maximumLikelihood(s Sampling) Method {
	return Method{Name: "mle", flags: "restarts", optimizer: estimate.LBFGS{Starts: s.Restarts}, IgnoresPrior: true}
}

func sgd(s Sampling) Method {
	return Method{Name: "sgd", flags: "optimizer schedule learning-rate batches epochs",
		optimizer: estimate.SGD{Rule: s.Optimizer, Schedule: s.Schedule, Rate: s.LearningRate, Batches: s.Batches, Epochs: s.Epochs}}
}

func anneal(s Sampling) Method {
	return Method{Name: "anneal", flags: "epochs", optimizer: estimate.Anneal{Sweeps: s.Epochs}}
}
