package cmdstan

import "math"

// grammar returns CmdStan's arguments, in the order of its output.
func grammar() *argument {
	quasiNewton := func(more ...*argument) []*argument {
		return append([]*argument{
			positive("init_alpha", "0.001").tuning(),
			nonNegative("tol_obj", "1e-12"), nonNegative("tol_rel_obj", "10000"), nonNegative("tol_grad", "1e-08"),
			nonNegative("tol_rel_grad", "1e+07").tuning(), nonNegative("tol_param", "1e-08"),
		}, more...)
	}
	pathTolerances := quasiNewton()
	for _, a := range pathTolerances {
		a.tuning()
	}
	return group("",
		choice("method", "sample",
			group("sample",
				whole("num_samples", "1000", 0), whole("num_warmup", "1000", 0), boolean("save_warmup", false), whole("thin", "1", 1),
				group("adapt",
					boolean("engaged", true), positive("gamma", "0.05").tuning(), within("delta", "0.8", 0.01, 0.999999),
					positive("kappa", "0.75").tuning(), positive("t0", "10").tuning(),
					whole("init_buffer", "75", 0).tuning(), whole("term_buffer", "50", 0).tuning(), whole("window", "25", 0).tuning(),
					boolean("save_metric", false)),
				choice("algorithm", "hmc",
					group("hmc",
						choice("engine", "nuts", group("static", positive("int_time", "6.28319")), group("nuts", whole("max_depth", "10", 1))),
						choice("metric", "diag_e", option("unit_e"), option("diag_e"), option("dense_e")),
						text("metric_file", ""), positive("stepsize", "1"), within("stepsize_jitter", "0", 0, 1)),
					option("fixed_param")),
				whole("num_chains", "1", 1)),
			group("optimize",
				choice("algorithm", "lbfgs", group("bfgs", quasiNewton()...), group("lbfgs", quasiNewton(whole("history_size", "5", 1))...), group("newton")),
				boolean("jacobian", false), whole("iter", "2000", 1), boolean("save_iterations", false)),
			group("variational",
				choice("algorithm", "meanfield", group("meanfield"), group("fullrank")),
				whole("iter", "10000", 1), whole("grad_samples", "1", 1), whole("elbo_samples", "100", 1), positive("eta", "1").tuning(),
				group("adapt", boolean("engaged", true), whole("iter", "50", 1).tuning()),
				positive("tol_rel_obj", "0.01").tuning(), whole("eval_elbo", "100", 1).tuning(), whole("output_samples", "1000", 0)),
			group("diagnose", choice("test", "gradient", group("gradient", positive("epsilon", "1e-06"), positive("error", "1e-06")))),
			group("generate_quantities", text("fitted_params", ""), whole("num_chains", "1", 1)),
			group("pathfinder", append(pathTolerances,
				whole("history_size", "5", 1), whole("num_psis_draws", "1000", 1), whole("num_paths", "4", 1),
				boolean("save_single_paths", false), boolean("psis_resample", true), boolean("calculate_lp", true),
				whole("max_lbfgs_iters", "1000", 1), whole("num_draws", "1000", 1), whole("num_elbo_draws", "25", 1))...),
			group("log_prob", text("unconstrained_params", ""), text("constrained_params", ""), boolean("jacobian", true)),
			group("laplace", text("mode", ""), boolean("jacobian", true), whole("draws", "1000", 1), boolean("calculate_lp", true))),
		whole("id", "1", 0),
		group("data", text("file", "")),
		text("init", "2"),
		group("random", &argument{name: "seed", value: "-1", kind: wholeKind, least: -1, most: math.MaxUint32}),
		group("output",
			text("file", "output.csv"), text("diagnostic_file", ""), whole("refresh", "100", 0),
			&argument{name: "sig_figs", value: "8", kind: wholeKind, least: -1, most: 18},
			text("profile_file", "profile.csv"), boolean("save_cmdstan_config", false)),
		whole("num_threads", "1", -1))
}
