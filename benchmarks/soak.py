"""A million predictions over a thousand models, with the web worker's memory as they go.

    python -m benchmarks.soak [--models 1000] [--predictions 1000000] [--cache-mb 512]

The models are imports of a few trees of different sizes. wrk sends one-row requests that go round
all of them, and a further model arrives every few seconds, which drops every cached reference. Any
answer but a 200 ends the run, and the service's own counters must agree with wrk's. A `--cache-mb`
too small for the models makes each request load one.
"""

import argparse

from prometheus_client.parser import text_string_to_metric_families

from benchmarks import wrk
from tests.client import CHURN
from tests.live import Server

SECONDS_A_ROUND = 5
MAX_ROUNDS = 400
ROW = {"plan": "basic", "region": "east", "age": 40, "support_calls": 1}


def exports(server):
    dataset = server.upload(CHURN)
    for depth in (3, 6, 12):
        params = {"algorithm": "cart", "pruning": "none", "max_depth": depth}
        model = server.train(dataset, "churned", params=params, validation={"method": "none"})
        yield server.get(f"/v1/models/{model['id']}/export").body


def counted(server):
    families = text_string_to_metric_families(server.get("/metrics").text)
    return sum(s.value for f in families if f.name == "secateur_predictions" for s in f.samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--predictions", type=int, default=1_000_000)
    parser.add_argument("--cache-mb", type=float, default=512)
    arguments = parser.parse_args()
    with Server(model_cache_mb=arguments.cache_mb) as server:
        documents = list(exports(server))
        for i in range(arguments.models):
            server.post("/v1/models/import", data=documents[i % 3], name=f"m{i}").expect(201)
        requests = [
            (f"/v1/models/m{i % arguments.models}/predict", {"rows": [{**ROW, "tenure": i % 61}]})
            for i in range(10 * arguments.models)
        ]
        [web], total = server.processes("web"), 0
        print(f"predictions  a second  memory MB\n{0:>11}{web.memory_info().rss / 2**20:>21.0f}")
        for n_rounds in range(1, MAX_ROUNDS + 1):
            n_requests, seconds = wrk.post(server, requests, SECONDS_A_ROUND)
            total += n_requests
            print(
                f"{total:>11,}{n_requests / seconds:>10,.0f}{web.memory_info().rss / 2**20:>11.0f}"
            )
            if total >= arguments.predictions:
                # wrk does not count the requests that are under way when it stops.
                assert total <= counted(server) <= total + 16 * n_rounds
                print("no errors")
                return
            server.post("/v1/models/import", data=documents[0]).expect(201)
        raise SystemExit("stopped short of the number asked for")


if __name__ == "__main__":
    main()
