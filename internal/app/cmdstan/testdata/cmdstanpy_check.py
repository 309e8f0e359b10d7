"""Runs every method through an unmodified cmdstanpy, against closed forms.

CMDSTAN must name a folder from `occam cmdstan install`. Only its bin is left on the PATH,
so no compiler can be found.
"""
import logging
import os
import pathlib
import tempfile

os.environ["PATH"] = os.path.join(os.environ["CMDSTAN"], "bin")

import cmdstanpy
import numpy as np

cmdstanpy.utils.get_logger().setLevel(logging.ERROR)
work = tempfile.TemporaryDirectory()


def build(name, text):
    path = pathlib.Path(work.name, name + ".stan")
    path.write_text(text)
    return cmdstanpy.CmdStanModel(stan_file=path)


def near(got, want, within):
    assert abs(got - want) <= within, f"got {got}, want {want} within {within}"


def fails(call, *words):
    try:
        call()
    except (ValueError, RuntimeError) as e:
        assert all(word in str(e) for word in words), e
    else:
        raise AssertionError(f"no error about {words}")


# The posterior is Beta(3, 9), with mean 0.25 and sd 0.12. Tolerances are about five standard errors.
coin = build("coin", """data { int<lower=0> n; int k; }
parameters { real<lower=0, upper=1> p; }
model { k ~ binomial(n, p); }
generated quantities { real odds = p / (1 - p); }""")
data = {"n": 10, "k": 2}
quiet = {"seed": 1, "show_progress": False}

fit = coin.sample(data, **quiet)
near(fit.stan_variable("p").mean(), 0.25, 0.017)
near(fit.summary().loc["p", "StdDev"], 0.1201, 0.013)
assert "no problems detected" in fit.diagnose()

thinned = coin.sample(data, chains=2, iter_warmup=101, iter_sampling=50, thin=3, save_warmup=True,
                      inits=[{"p": 0.1}, {"p": 0.9}], metric="dense_e", save_latent_dynamics=True, **quiet)
assert thinned.draws(inc_warmup=True).shape == (34 + 17, 2, 9)
pooled = cmdstanpy.CmdStanModel(stan_file=coin.stan_file, cpp_options={"STAN_THREADS": True}, force_compile=True).sample(data, **quiet)
assert pooled.runset.num_procs == 1
near(pooled.stan_variable("p").mean(), 0.25, 0.017)
coin = cmdstanpy.CmdStanModel(stan_file=coin.stan_file, force_compile=True)
again = coin.sample(data, adapt_engaged=False, iter_warmup=0, step_size=0.5, inv_metric=np.array([0.6]), **quiet)
assert (again.step_size == 0.5).all() and (again.inv_metric == 0.6).all()
assert (coin.sample(data, fixed_param=True, inits={"p": 0.5}, **quiet).stan_variable("odds") == 1).all()

die = build("die", "generated quantities { int side = discrete_range_rng(1, 6); }")
for fixed in True, False:
    near(die.sample(fixed_param=fixed, **quiet).stan_variable("side").mean(), 3.5, 0.14)

near(coin.optimize(data, seed=1).stan_variable("p"), 0.2, 1e-7)
near(np.median(coin.laplace_sample(data, seed=1).stan_variable("p")), 0.25, 0.025)
near(coin.pathfinder(data, seed=1).stan_variable("p").mean(), 0.25, 0.025)
near(coin.variational(data, seed=1).variational_sample_pd["p"].mean(), 0.25, 0.03)
odds = coin.generate_quantities(data, previous_fit=fit).stan_variable("odds")
assert np.allclose(odds, fit.stan_variable("odds"), rtol=1e-6)
near(coin.log_prob({"p": 0.5}, data)["g_p"][0], 3 - 12 * 0.5, 1e-7)
near(coin.diagnose(data=data)["error"][0], 0, 1e-6)

cmdstanpy.format_stan_file(coin.stan_file, overwrite_file=True, backup=False, canonicalize=True)
assert "\nmodel {\n  k ~ binomial(n, p);\n}\n" in coin.code()

fails(lambda: build("typo", "parameters { real x; }\nmodel { y ~ normal(0, 1); }"), "typo.stan:2:", '"y"')
fails(lambda: coin.sample({"n": -1, "k": 2}, **quiet), "coin.stan:1:", "-1")
stuck = build("stuck", "parameters { real<upper=0> s; }\nmodel { 1 ~ normal(0, s); }")
fails(lambda: stuck.sample(**quiet), "stuck.stan:2:", "starting point")
print("cmdstanpy", cmdstanpy.__version__, "runs on occam")
