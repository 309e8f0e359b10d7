"""record.py MODEL > runs.json: what m.stan, built by CmdStan, writes for each command line. Later lines read earlier files."""
import json
import pathlib
import shutil
import subprocess
import sys
import tempfile

import numpy as np

RUNS = [
    "sample num_chains=2 adapt save_metric=1 output file=sample.csv sig_figs=12 diagnostic_file=latent.csv save_cmdstan_config=1",
    "sample num_samples=10 num_warmup=20 save_warmup=1 thin=3 algorithm=hmc metric=dense_e output file=short.csv",
    "sample algorithm=fixed_param init=at.json output file=fixed.csv diagnostic_file=still.csv",
    "optimize algorithm=lbfgs tol_rel_grad=1000 output file=lbfgs.csv diagnostic_file=empty.csv",
    "optimize jacobian=1 algorithm=bfgs tol_rel_grad=1000 output file=mode.csv sig_figs=12",
    "laplace mode=mode.csv output file=laplace.csv diagnostic_file=hessian.json",
    "pathfinder num_paths=2 history_size=20 save_single_paths=1 output file=paths.csv",
    "pathfinder num_paths=1 history_size=20 save_single_paths=1 output file=path.csv",
    "variational grad_samples=20 eta=0.5 tol_rel_obj=1e-9 iter=20000 adapt engaged=0 output file=meanfield.csv diagnostic_file=elbo.csv",
    "variational algorithm=fullrank grad_samples=20 eta=0.5 tol_rel_obj=1e-9 iter=20000 adapt engaged=0 output file=fullrank.csv",
    "generate_quantities fitted_params=sample_1.csv output file=generated.csv",
    "log_prob constrained_params=at.json output file=density.csv",
    "diagnose init=at.json output file=gradient.csv",
]


def describe(path):
    if path.suffix != ".csv":
        return {}
    lines = [line for line in path.read_text().splitlines() if line]
    head = next((i for i, line in enumerate(lines) if line[0] != "#"), len(lines))
    last = max((i for i, line in enumerate(lines[:head]) if line.startswith(("# num_threads", "# stancflags"))), default=-1)
    found = {"keys": ",".join(line[2:].split(" =")[0] for line in lines[:last + 1])}
    table = [line for line in lines if line[0] != "#"]
    if table and table[0][0].isalpha():
        found |= {"columns": table[0], "rows": len(table) - 1}
    if found.get("rows") and path.name != "profile.csv":
        x = np.loadtxt(table[1:], delimiter=",", ndmin=2)
        found |= {"mean": [float(f"{v:.8g}") for v in x.mean(0)], "sd": [float(f"{v:.3g}") for v in x.std(0)]}
    return found


with tempfile.TemporaryDirectory() as work:
    work, runs = pathlib.Path(work), []
    for name in "d.json", "at.json":
        shutil.copy(pathlib.Path(__file__).with_name(name), work)
    for arguments in RUNS:
        before = set(work.iterdir())
        subprocess.run([sys.argv[1], "random", "seed=1", "data", "file=d.json", *arguments.split()], cwd=work, stdout=sys.stderr, check=True)
        runs.append({"arguments": arguments, "files": {p.name: describe(p) for p in sorted(set(work.iterdir()) - before)}})
print("[\n" + ",\n".join(map(json.dumps, runs)) + "\n]")
