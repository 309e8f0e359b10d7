"""Writes recorded.json from cases.py, and the .json beside each program of ../language.

Needs mpmath, and CmdStan in $CMDSTAN with its compiler on PATH.
"""
import hashlib, json, math, os, pathlib, re, subprocess, tempfile

import mpmath

from cases import MACROS, cases

here = pathlib.Path(__file__).resolve().parent
cache = pathlib.Path(tempfile.gettempdir()) / "occam-record"


def build(source):
    folder = cache / hashlib.sha1(source.encode()).hexdigest()
    if not (folder / "m").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "m.stan").write_text(source)
        subprocess.run(["make", "-s", "CXXFLAGS_PROGRAM=-O0", folder / "m"], cwd=os.environ["CMDSTAN"], check=True, stdout=subprocess.DEVNULL)
    return folder


def evaluate(folder, point, data):
    (folder / "at.json").write_text(json.dumps({"params_r": point}))
    (folder / "data.json").write_text(json.dumps(data))
    run = subprocess.run("./m log_prob unconstrained_params=at.json data file=data.json output file=out.csv sig_figs=17".split(),
                         cwd=folder, capture_output=True, text=True)
    if run.returncode:
        raise SystemExit(f"{data}: {run.stderr}")
    value, *gradient = map(float, [l for l in (folder / "out.csv").read_text().splitlines() if l[0] != "#"][1].split(","))
    return value, gradient


def expand(expression):
    point = []

    def take(number):
        point.append(float(number[1]))
        return f"x[{len(point)}]"

    text = re.sub(r"\b[A-Z][A-Z0-9]*\b", lambda m: MACROS.get(m[0], m[0]), expression)
    return re.sub(r"\$(-?[\d.]+(?:e[-+]?\d+)?)", take, text), point


def by_mpmath(f, point):
    x, gradient = [mpmath.mpf(v) for v in point], []
    for i, v in enumerate(x):
        h = (abs(v) or 1) * mpmath.mpf("1e-14")
        gradient.append(float((f(*x[:i], v + h, *x[i + 1:]) - f(*x[:i], v - h, *x[i + 1:])) / (2 * h)))
    return float(f(*x)), gradient


def by_cmdstan(calls):
    size = max(len(point) for _, point in calls) + 1
    body = "".join(f"if (which == {i}) y = fold({text});\n" for i, (text, _) in enumerate(calls))
    folder = build(f"functions {{\n{(here / 'helpers.stan').read_text()}}}\ndata {{ int which; }}\nparameters {{ vector[{size}] x; }}\n"
                   f"transformed parameters {{\nreal y;\n{body}}}\nmodel {{ target += y; }}\n")
    for i, (_, point) in enumerate(calls):
        value, gradient = evaluate(folder, point + [0.0] * (size - len(point)), {"which": i})
        yield value, gradient[:len(point)]


def main():
    path = here / "recorded.json"
    known = {(c["call"], tuple(c["at"]), c["peer"]): c for c in (json.loads(path.read_text()) if path.exists() else [])}
    wanted = [(text, tuple(point), "mpmath" if f else "CmdStan", f) for (text, point), f in ((expand(e), f) for e, f in cases)]

    def keep(key, value, gradient):
        known[key] = {"call": key[0], "at": key[1], "peer": key[2], "value": value, "gradient": gradient}
        path.write_text("[\n" + ",\n".join(json.dumps(known[w[:3]], separators=(",", ":")) for w in wanted if w[:3] in known) + "\n]\n")

    for *key, f in wanted:
        if f and tuple(key) not in known:
            keep(tuple(key), *by_mpmath(f, key[1]))
    missing = [w[:3] for w in wanted if w[:3] not in known]
    for start in range(0, len(missing), 150):
        chunk = missing[start:start + 150]
        for key, result in zip(chunk, by_cmdstan([(text, list(point)) for text, point, _ in chunk])):
            keep(key, *result)

    for program in sorted((here.parent / "language").glob("*.stan")):
        source = program.read_text()
        size = int(re.search(r"(\d+) coordinates", source)[1])
        points = [[scale * math.sin(1.7 * i + k) for i in range(1, size + 1)] for k, scale in enumerate((0.1, 0.5, 1))]
        results = [dict(zip(("at", "value", "gradient"), (point, *evaluate(build(source), point, {})))) for point in points]
        program.with_suffix(".json").write_text(json.dumps(results, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
