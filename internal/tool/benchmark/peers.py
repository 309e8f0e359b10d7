"""Times occam beside scikit-learn and emcee on one thread, and prints Markdown tables.

    python internal/tool/benchmark/peers.py OCCAM [JOB...]

Each side is a process of its own, timed from the CSV file to the fitted model. Python's imports are left out.
"""
import json, math, os, pathlib, subprocess, sys, tempfile, time, warnings

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

# Each job has its rows and columns, occam's arguments, and where occam's summary gives the objective.
JOBS = {
    "gp": (2000, 4, ["gp", "y ~ .", "--kernel", "rbf", "--restarts", "1", "--no-standardize"], "log evidence"),
    "svm": (20000, 20, ["svm", "y ~ .", "--c", "1", "--gamma", "0.05", "--no-standardize"], "dual_objective"),
    "kmeans": (200000, 16, ["kmeans", "~ .", "--components", "16", "--restarts", "10"], "inertia"),
    "pca": (20000, 500, ["pca", "~ .", "--components", "10"], "log_likelihood"),
    "lasso": (50000, 200, ["lasso", "y ~ .", "--lambda", "0.01", "--no-standardize"], "objective"),
}


def simulate(job, path):
    import numpy as np, pandas as pd
    rng, (n, p) = np.random.default_rng(1), JOBS[job][:2]
    x = rng.normal(size=(n, p))
    if job == "kmeans":
        x += 1.5 * rng.normal(size=(16, p))[rng.integers(16, size=n)]
    if job in ("pca", "lasso"):
        x += rng.normal(size=(n, 10)) @ rng.normal(size=(10, p)) / 3
    table = pd.DataFrame(x, columns=[f"x{j}" for j in range(p)])
    if job == "gp":
        table["y"] = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 2 + 0.2 * rng.normal(size=n)
    if job == "svm":
        table["y"] = np.where(x[:, 0] * x[:, 1] + x[:, 2] + 0.5 * rng.normal(size=n) > 0, "yes", "no")
    if job == "lasso":
        table["y"] = x[:, :20] @ rng.normal(size=20) + rng.normal(size=n)
    table.to_csv(path, index=False, float_format="%.6f")


def peak():
    return int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def scikit(job, path):
    import numpy as np, pandas as pd
    from sklearn import cluster, decomposition, gaussian_process as gp, linear_model, svm
    k = gp.kernels
    model = {"gp": gp.GaussianProcessRegressor(k.ConstantKernel() * k.RBF() + k.WhiteKernel()), "svm": svm.SVC(C=1, gamma=0.05),
             "kmeans": cluster.KMeans(16, n_init=10, random_state=1), "pca": decomposition.PCA(10), "lasso": linear_model.Lasso(0.01)}[job]
    start = time.process_time()
    table = pd.read_csv(path)
    y = table.pop("y").to_numpy() if "y" in table else None
    x = table.to_numpy()
    model.fit(x, y - y.mean() if job == "gp" else y)
    seconds, megabytes = time.process_time() - start, peak()
    if job == "svm":
        a = model.dual_coef_[0]
        objective = abs(a).sum() - a @ (model.decision_function(model.support_vectors_) - model.intercept_[0]) / 2
    elif job == "lasso":
        objective = np.mean((y - model.predict(x)) ** 2) / 2 + 0.01 * abs(model.coef_).sum()
    else:
        objective = model.log_marginal_likelihood_value_ if job == "gp" else model.inertia_ if job == "kmeans" else model.score(x) * len(x)
    print(json.dumps([seconds, megabytes, float(objective)]))


def emcee(_, __):
    import emcee, numpy as np
    precision = np.linalg.inv(0.5 ** abs(np.subtract.outer(range(10), range(10))))
    np.random.seed(1)
    sampler = emcee.EnsembleSampler(40, 10, lambda x: -((x @ precision) * x).sum(axis=1) / 2, vectorize=True)
    start = time.process_time()
    sampler.run_mcmc(np.random.normal(size=(40, 10)), 21000)
    seconds = time.process_time() - start
    print(json.dumps(40 * 20000 / sampler.get_autocorr_time(discard=1000).max() / seconds))


def run(*command):
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    out = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return json.loads(out or "null"), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main(occam, *jobs):
    def helper(*args): return run(sys.executable, __file__, "-", *args)[0]
    ratios, jobs = [], jobs or [*JOBS, "ensemble"]
    with tempfile.TemporaryDirectory() as folder:
        print("| Job (occam / scikit-learn) | CPU s | × | Peak MB | Objective |\n|---|--:|--:|--:|--:|")
        for job in (j for j in jobs if j in JOBS):
            (n, p, args, key), path = JOBS[job], f"{folder}/{job}.csv"
            helper("simulate", job, path)
            summary, seconds, megabytes = run(occam, "fit", *args[:2], path, *args[2:], "--threads", "1", "--json")
            theirs = helper("scikit", job, path)
            ratios.append(theirs[0] / seconds)
            objective = summary["evidence"]["log"] if job == "gp" else summary["metrics"][key]
            print(f"| {job}, {n:,} × {p} | {seconds:.2f} / {theirs[0]:.2f} | {ratios[-1]:.1f} | {megabytes:.0f} / {theirs[1]:.0f} "
                  f"| {key.replace('_', ' ')} {objective:.7g} / {theirs[2]:.7g} |", flush=True)
        if ratios:
            print(f"| **Geometric mean** | | **{math.prod(ratios) ** (1 / len(ratios)):.1f}** | | |")
        if "ensemble" in jobs:
            program = pathlib.Path(folder, "normal.stan")
            program.write_text("transformed data { matrix[10, 10] S; for (i in 1:10) for (j in 1:10) S[i, j] = 0.5 ^ abs(i - j); }"
                               "parameters { vector[10] x; } model { x ~ multi_normal(zeros_vector(10), S); }")
            theirs = helper("emcee", "", "")
            print("\n| occam's run | ESS per CPU s (occam / emcee) | × |\n|---|--:|--:|")
            alike = "--chains 1 --warmup 1000 --draws 40000 --thin 20".split()
            for name, move in {"its defaults": [], "as long as emcee's": alike, "and by stretch moves alone": [*alike, "--move", "stretch"]}.items():
                summary, seconds, _ = run(occam, "fit", program, *"--sampler ensemble --walkers 40 --threads 1 --no-evidence --no-loo --json".split(), *move)
                ours = min(p["ess_bulk"] for p in summary["parameters"]) / seconds
                print(f"| {name} | {ours:.0f} / {theirs:.0f} | {ours / theirs:.0f} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    if sys.argv[1] == "-":
        {"simulate": simulate, "scikit": scikit, "emcee": emcee}[sys.argv[2]](*sys.argv[3:])
    else:
        main(*sys.argv[1:])
