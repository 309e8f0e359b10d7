"""Writes random problems for each classical kind, a line of JSON each, with what R or scikit-learn makes of them.

    python problems.py COUNT [FAMILY...]

testdata/reference/differential.jsonl is the output for a count of 3.
"""
import json, pathlib, subprocess, sys, warnings, zlib

import numpy as np, pandas as pd
from scipy.spatial.distance import cdist
from sklearn import cluster, decomposition, gaussian_process, kernel_ridge, linear_model, mixture, neighbors, neural_network, svm, tree
from sklearn.utils.class_weight import compute_class_weight


class Problem:
    """A table of numbers a and b, factors g and h, weights w and an offset o, with new rows to predict."""

    def __init__(self, rng, rows=(30, 60), new=4):
        self.rng, self.n, self.settings, self.weighted, self.offset = rng, int(rng.integers(*rows)), {}, False, False
        n, d = self.n + new, pd.DataFrame()
        z = rng.normal(size=(n, 2))
        for j, name in enumerate("ab"):
            unit = 10.0 ** rng.integers(-2, 3)
            d[name] = (z[:, j] + self.pick(0, 0, 3, 100)).round(4) * unit
        g, h = rng.choice(4, n, p=[0.35, 0.3, 0.2, 0.15]) % self.pick(3, 4), rng.choice(2, n)
        g[self.n:] %= 2
        d["g"], d["h"] = np.array(list("pqrs"))[g], np.array(list("uv"))[h]
        d["w"] = self.pick(rng.integers(1, 5, n), rng.uniform(0.2, 3, n).round(2)) * ((rng.random(n) > 0.08) | (np.arange(n) >= self.n))
        d["o"] = rng.uniform(-0.5, 0.5, n).round(2)
        self.d, self.z = d, z
        self.eta = z @ rng.normal(size=2) / 2 + rng.normal(size=4)[g] / 2 + 0.4 * h

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def write(self, terms, weights=False, offset=False, response="y"):
        """Chooses the formula, blanks some cells, and keeps the rows that count."""
        self.terms, self.weighted, self.offset = terms, bool(weights and self.pick(0, 1)), bool(offset and self.pick(0, 1))
        self.right = terms + " + offset(o)" * self.offset
        self.formula = f"{response}{(' + ' if '|' in response else ' | ') + 'weights(w)' if self.weighted else ''} ~ {self.right}".strip()
        for name in "abg":
            self.d.loc[self.rng.integers(self.n), name] = None
        self.text = [part.to_csv(index=False, float_format="%.10g") for part in (self.d[:self.n], self.d[self.n:])]
        self.train, self.new = self.d[:self.n].dropna(subset=[c for c in "abg" if c in terms]), self.d[self.n:]
        if self.weighted:
            self.train = self.train[self.train.w > 0]
        self.w = self.train.w.to_numpy(float) if self.weighted else np.ones(len(self.train))

    def numbers(self):
        self.d["y"] = ((self.eta + np.sin(2 * self.z[:, 0]) + self.rng.normal(size=len(self.d)) / 2).round(3) + self.pick(0, 5, 1000)) * self.pick(1, 0.1, 20)

    def classes(self, k):
        noisy = self.eta + self.rng.logistic(size=len(self.d)) / 2
        self.d["y"] = np.array(list("ABC"))[np.searchsorted(np.quantile(noisy, [0.6] if k == 2 else [0.45, 0.75]), noisy)]

    def learner(self, weights=True, terms=None):
        """Makes a problem of numbers or classes, and returns the number of classes."""
        k = self.pick(0, 2, 3)
        self.classes(k) if k else self.numbers()
        self.write(terms or self.pick("a + b", "a + b + g", "g + b + h + a"), weights, offset=not k)
        return k

    def balance(self):
        """Returns the weights, with the classes balanced in some problems."""
        if self.train.y.dtype.kind == "f" or self.pick(0, 0, 1) == 0:
            return self.w
        self.settings["class-weights"], classes = "balanced", np.unique(self.train.y)
        return self.w * compute_class_weight("balanced", classes=classes, y=self.train.y, sample_weight=self.w)[np.searchsorted(classes, self.train.y)]

    def design(self, every_level, standardize=True):
        """Returns the fitted and the new rows' columns, as docs/models.md describes them."""
        both, blocks, self.names = pd.concat([self.train, self.new]), [], []
        intercept, n = not self.terms.startswith("0"), len(self.train)
        for name in self.terms.removeprefix("0 + ").split(" + "):
            if name in "gh":
                levels = sorted(self.train[name].unique())
                levels = levels if every_level and len(levels) > 2 else levels[1:]
                x, names = np.array([both[name] == level for level in levels], float).T, [f"{name}={level}" for level in levels]
            else:
                x, names = both[[name]].to_numpy(), [name]
            mean = np.average(x[:n], 0, self.w)
            variance = np.average((x[:n] - mean) ** 2, 0, self.w)
            blocks.append((x - mean * intercept) / np.sqrt(variance.sum() if every_level else variance) if standardize else x)
            self.names += names
        return np.hstack(blocks)[:n], np.hstack(blocks)[n:]

    def y(self):
        return (self.train.y - self.train.o if self.offset else self.train.y).to_numpy()

    def predicted(self, values):
        return {"prediction": values + self.new.o.to_numpy() * self.offset}

    def outputs(self, model, new):
        if hasattr(model, "classes_"):
            return {f"p[{c}]": p for c, p in zip(model.classes_, model.predict_proba(new).T)}
        return self.predicted(model.predict(new))

    def coefficients(self, model):
        named = {f"b[{name}]": [b] for name, b in zip(self.names, model.coef_)}
        return named | ({"intercept": [model.intercept_]} if model.fit_intercept else {})


def lm(p):
    p.numbers()
    p.write(p.pick("a + b", "a * g", "g * h + b", "g:h", "0 + g + a", "0 + a + b", "1", "g + g:h + a:h", "a * b + g", "g * h * a"), True, True)
    return "ols", {"ask": {"peer": "lm", "r": "y ~ " + p.right}}


def gls(p):
    p.numbers()
    p.write(p.pick("a + b", "a + g", "0 + g + b", "a * h"), True)
    p.settings["ar1"] = round(p.rng.uniform(-0.8, 0.95), 2)
    return "ols", {"ask": {"peer": "gls", "r": "y ~ " + p.right, "rho": p.settings["ar1"]}}


def glm(p):
    rng, n, response, r = p.rng, len(p.d), "y", "y"
    family, link = p.pick(*[(f, l) for f, links in {"gaussian": "identity log", "binomial": "logit logit probit cloglog", "poisson": "log log sqrt",
                                                    "gamma": "log inverse", "negbinomial": "log log"}.items() for l in links.split()])
    mu, form = np.exp(p.eta / 2 + 2), p.pick("bit", "trials", "cbind", "share") if family == "binomial" else ""
    p.d["n"] = rng.integers(form == "share", 12, n) + (np.arange(n) >= p.n)
    if family == "binomial":
        p.d["y"] = rng.binomial(1 if form == "bit" else p.d.n, 1 / (1 + np.exp(-p.eta)))
        response, r = {"bit": ("y", "y"), "trials": ("y | trials(n)", "cbind(y, n - y)"), "cbind": ("cbind(y, n - y)",) * 2, "share": ("y", "y")}[form]
        if form == "share":
            p.d["y"], p.d["w"] = (p.d.y / p.d.n).round(9), p.d.n
    else:
        p.d["y"] = {"gaussian": lambda: (mu * np.exp(rng.normal(size=n) / 5)).round(3), "poisson": lambda: rng.poisson(mu), "gamma": lambda: rng.gamma(8, mu / 8).round(3),
                    "negbinomial": lambda: rng.poisson(mu * p.pick(1, rng.gamma(3, 1 / 3, n), rng.gamma(3, 1 / 3, n)))}[family]()
    p.write(p.pick("a + b", "a + g", "g * h", "0 + g + b", "1", "a * h"), True, link not in ("inverse", "sqrt"), response)
    if form == "share" and not p.weighted:
        p.weighted, p.formula = True, "y | weights(w) ~ " + p.right
    p.settings |= {"family": family, "link": link}
    return "glm", {"mean": True, "tolerance": 1e-4, "ask": {"peer": "glm", "r": f"{r} ~ {p.right}", "family": family, "link": link, "counts": form in ("trials", "cbind")}}


def logistic(p):
    p.classes(p.pick(2, 3))
    p.write(p.pick("a + b", "a + g", "g + h + b"), True)
    p.settings |= {"lambda": str(p.pick(0.1, 1, 5)), "standardize": True}
    x, new = p.design(False)
    model = linear_model.LogisticRegression(C=1 / float(p.settings["lambda"]), solver="newton-cg", tol=1e-12).fit(x, p.y(), p.balance())
    return "glm", {"columns": p.outputs(model, new)}


def penalised(p, kind, make):
    p.numbers()
    p.write(p.pick("a + b", "a + g + b", "g + h + a", "0 + a + b"), True, True)
    penalty = round(10 ** p.rng.uniform(-2, 1 if kind == "ridge" else -0.5) * (1 if kind == "ridge" else p.y().std()), 6)
    p.settings["lambda"] = str(penalty)
    x, new = p.design(False)
    model = make(penalty).set_params(fit_intercept=not p.terms.startswith("0")).fit(x, p.y(), p.w)
    if kind == "lasso" and model.n_iter_ == model.max_iter:
        return kind, {"skipped": "scikit-learn does not converge"}
    return kind, {"parameters": p.coefficients(model), "columns": p.outputs(model, new)}


def ridge(p):
    return penalised(p, "ridge", lambda penalty: linear_model.Ridge(penalty, solver="svd"))


def lasso(p):
    p.settings["l1-ratio"] = p.pick(1, 1, 0.5)
    return penalised(p, "lasso", lambda penalty: linear_model.ElasticNet(penalty, l1_ratio=p.settings["l1-ratio"], tol=1e-14, max_iter=2_000_000))


def basis(p):
    p.numbers()
    p.write(p.pick("a + b", "a + g + b", "g + h + a"), offset=True)
    x, new = p.design(False)
    model = linear_model.BayesianRidge(max_iter=20000, tol=1e-12, alpha_1=0, alpha_2=0, lambda_1=0, lambda_2=0).fit(x, p.y())
    if not model.lambda_ < 1e6 * model.alpha_:
        return "basis", {"skipped": "the evidence rises without end as the prior variance falls"}
    mean, sd = model.predict(new, return_std=True)
    parameters = {f"b[{name}]": [b, se] for name, b, se in zip(p.names, model.coef_, np.sqrt(np.diag(model.sigma_)))}
    return "basis", {"tolerance": 1e-4, "parameters": parameters, "columns": p.predicted(mean) | {"sd": sd}}


def kernelridge(p):
    p.numbers()
    p.write(p.pick("a + b", "a + g", "g + h + b", "0 + a + b"), offset=True)
    p.settings |= {"lambda": str(p.pick(0.01, 0.3, 2)), "gamma": p.pick(0.1, 0.5, 2)}
    (x, new), level = p.design(True), p.y().mean() * (p.terms[0] != "0")
    model = kernel_ridge.KernelRidge(alpha=float(p.settings["lambda"]), kernel="rbf", gamma=p.settings["gamma"]).fit(x, p.y() - level)
    return "kernel-ridge", {"columns": p.predicted(level + model.predict(new))}


def gp(p):
    p.numbers()
    p.write(p.pick("a", "a + b", "a + g"), offset=True)
    (x, new), k, level = p.design(True, False), gaussian_process.kernels, p.y().mean()
    lengths, signal = [float(f"{v:.3g}") for v in x.std(0) * p.rng.uniform(0.5, 3, x.shape[1])], float(f"{p.y().var():.3g}")
    name, nu = p.pick(("rbf", np.inf), ("matern12", 0.5), ("matern32", 1.5), ("matern52", 2.5))
    p.settings |= {"kernel": f"{signal} * {name}(length={lengths})", "noise-variance": signal / 4}
    model = gaussian_process.GaussianProcessRegressor(signal * k.Matern(lengths, nu=nu) + k.WhiteKernel(signal / 4), alpha=0, optimizer=None).fit(x, p.y() - level)
    mean, sd = model.predict(new, return_std=True)
    return "gp", {"metrics": {"log_marginal_likelihood": model.log_marginal_likelihood_value_}, "columns": p.predicted(level + mean) | {"sd": sd}}


def machine(p):
    k = p.learner()
    (x, new), unit = p.design(True), 1 if k else float(f"{p.y().std():.2g}")
    c, gamma, kernel = p.pick(0.3, 1, 10) * unit, p.pick(0.1, 0.5), p.pick("rbf", "rbf", "linear")
    p.settings |= {"c": str(c)} | ({"gamma": gamma} if kernel == "rbf" else {"kernel": kernel}) | ({} if k else {"epsilon": unit / 10})
    options = {"C": c, "gamma": gamma, "kernel": kernel, "tol": 1e-7 * unit}
    if not k:
        level = p.y().mean()
        return "svm", {"tolerance": 1e-3, "columns": p.predicted(level + svm.SVR(epsilon=unit / 10, **options).fit(x, p.y() - level, p.w).predict(new))}
    model = svm.SVC(**options).fit(x, p.y(), p.balance())
    return "svm", {"tolerance": 1e-3, "labels": list(model.predict(new))} | ({"columns": {"decision": model.decision_function(new)}} if k == 2 else {})


def knn(p):
    k, count = p.learner(weights=False), p.pick(1, 3, 5, 8)
    p.settings["k"] = str(count)
    x, new = p.design(True)
    return "knn", {"columns": p.outputs((neighbors.KNeighborsClassifier if k else neighbors.KNeighborsRegressor)(count).fit(x, p.y()), new)}


def cart(p):
    k, depth, leaf = p.learner(), p.pick(1, 2, 3), p.pick(3, 5, 8)
    p.settings |= {"max-depth": str(depth), "min-leaf": leaf} | ({"criterion": p.pick("gini", "entropy")} if k else {})
    (x, new), w = p.design(True), p.balance()  # standardised, because scikit-learn's trees round to 32 bits
    make = (lambda **o: tree.DecisionTreeClassifier(criterion=p.settings["criterion"], **o)) if k else tree.DecisionTreeRegressor
    answers = [p.outputs(make(max_depth=depth, min_samples_leaf=leaf, random_state=seed).fit(x, p.y(), w * (1 + 1e-11 * seed * p.rng.random(len(w)))), new) for seed in range(12)]
    if any(not np.allclose(list(a.values()), list(answers[0].values()), rtol=1e-8) for a in answers):
        return "tree", {"skipped": "two splits are equally good, and scikit-learn's choice goes by its seed or by rounding"}
    return "tree", {"columns": answers[0]}


def mlp(p):
    """Networks start at random, so only their loss on new rows can be compared."""
    k = p.learner()
    (x, new), y, w = p.design(True), p.y(), p.w / p.w.mean()
    p.settings |= {"hidden": [8], "epochs": 60, "learning-rate": 0.003}
    options = {"hidden_layer_sizes": [8], "max_iter": 60, "batch_size": 32, "learning_rate_init": 0.003, "alpha": 3.2 / len(y), "n_iter_no_change": 60}
    weights, losses = p.new.w if p.weighted else None, []
    for seed in range(2):
        if k:
            model = neural_network.MLPClassifier(random_state=seed, **options).fit(x, y, w)
            losses.append(-np.average(np.log(model.predict_proba(new)[np.arange(len(new)), np.searchsorted(model.classes_, p.new.y)]), weights=weights))
        else:
            model = neural_network.MLPRegressor(random_state=seed, **options).fit(x, (y - y.mean()) / y.std(), w)
            losses.append(np.average((p.predicted(y.mean() + y.std() * model.predict(new))["prediction"] - p.new.y) ** 2, weights=weights) ** 0.5)
    return "mlp", {"scores_below": {"log_loss" if k else "rmse": 1.25 * np.mean(losses)}}


def columns(p, terms=("a + b", "a + b + h", "a + g + b"), every_level=True, apart=0):
    p.d[["a", "b"]] += (apart * p.rng.normal(size=(3, 2))[p.rng.integers(3, size=len(p.d))]).round(2) * 10 ** np.floor(np.log10(p.d[["a", "b"]].std().to_numpy() * 2))
    p.write(p.pick(*terms), response="")
    p.settings["standardize"] = bool(p.pick(0, 1, 1)) or not every_level
    return p.design(every_level, p.settings["standardize"])


def pca(p):
    (x, new), k = columns(p), p.pick(1, 2)
    p.settings |= {"components": str(k), "whiten": bool(p.pick(0, 1))}
    model = decomposition.PCA(k, whiten=p.settings["whiten"], svd_solver="full").fit(x)
    for loadings in model.components_:  # two standardised columns tie for the largest, which sets the sign
        loadings *= np.sign(loadings[np.argmax(abs(loadings) > abs(loadings).max() * (1 - 1e-9))])
    return "pca", {"metrics": {"explained_variance": model.explained_variance_ratio_.sum()}, "columns": {f"pc{j + 1}": s for j, s in enumerate(model.transform(new).T)}}


def partition(p, labels):
    """Returns the cluster of each row of the table: −1 is noise, and None says nothing."""
    return [dict(zip(p.train.index, labels)).get(i) for i in range(p.n)]


def kmeans(p):
    (x, _), k = columns(p, apart=4), p.pick(2, 3, 4)
    p.settings |= {"components": str(k), "restarts": 200}
    model = cluster.KMeans(k, n_init=200, random_state=1, tol=0).fit(x)
    return "kmeans", {"metrics": {"inertia": model.inertia_}, "partition": partition(p, model.labels_)}


def gaussians(p):
    (x, new), k = columns(p, ["a + b", "a"], False, 8), 2
    p.settings["components"] = str(k)
    model = mixture.GaussianMixture(k, n_init=10, tol=1e-12, max_iter=5000, random_state=1).fit(x)
    return "mixture", {"tolerance": 1e-3, "metrics": {"log_likelihood": model.score(x) * len(x)}, "columns": {"log_density": model.score_samples(new)}}


def dbscan(p):
    (x, _), least = columns(p, apart=4), p.pick(3, 5)
    eps = float(f"{np.quantile(np.sort(cdist(x, x))[:, least - 1], p.pick(0.5, 0.8)) * 1.0123:.7g}")
    p.settings |= {"eps": eps, "min-points": least}
    model = cluster.DBSCAN(eps, min_samples=least, algorithm="kd_tree").fit(x)
    # scikit-learn gives a row that borders on two clusters to the first, and occam to the nearer.
    core = model.core_sample_indices_
    labels = [c if len(set(model.labels_[core[near <= eps]])) < 2 else None for c, near in zip(model.labels_, cdist(x, x[core]))]
    return "dbscan", {"metrics": {"core_points": len(core)}, "partition": partition(p, labels)}


def hclust(p):
    (x, _), k = columns(p, apart=3), p.pick(2, 3, 5)
    p.settings |= {"components": str(k), "linkage": p.pick("ward", "single", "complete", "average")}
    return "hclust", {"partition": partition(p, cluster.AgglomerativeClustering(k, linkage=p.settings["linkage"]).fit(x).labels_)}


FAMILIES = [lm, gls, glm, logistic, ridge, lasso, basis, kernelridge, gp, machine, knn, cart, mlp, pca, kmeans, gaussians, dbscan, hclust]


def main(count, *names):
    for family in (f for f in FAMILIES if not names or f.__name__ in names):
        cases, asks = [], []
        for i in range(int(count)):
            p = Problem(np.random.default_rng([zlib.crc32(family.__name__.encode()), i]), *(((150, 200), 100) if family is mlp else ()))
            kind, want = family(p)
            cases.append({"family": family.__name__, "number": i, "spec": {"kind": kind, "formula": p.formula, "seed": 1, "settings": p.settings},
                          "table": p.text[0], "new": p.text[1]} | want)
            if "ask" in want:
                asks.append(json.dumps(cases[-1].pop("ask") | {"table": p.text[0], "new": p.text[1], "weighted": p.weighted}))
        if asks:
            answers = subprocess.run(["Rscript", pathlib.Path(__file__).with_name("peers.R")], input="\n".join(asks) + "\n", stdout=subprocess.PIPE, text=True, check=True)
            cases = [case | json.loads(line) for case, line in zip(cases, answers.stdout.splitlines(), strict=True)]
        for case in cases:
            print(json.dumps(case, default=lambda x: x.tolist()))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
