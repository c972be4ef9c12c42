"""What learning sends to the model."""

from corpus import made_up
from played import Model
from product import Bench, Figures

SERVED = "SELECT count(*) FROM user_skills WHERE state <> 'baby' AND merged_into IS NULL"


def tokens(bench: Bench) -> Figures:
    for name in ("sgd", "tau_airline"):
        chats = bench.corpus.chats(name, 100)
        with bench.home(model := Model(chats), lifts_limits=False) as home:
            home.learn(chats)
            home.run("nightly")
            yield {
                "data": name,
                "calls_each": model.calls.total() / len(chats),
                "tokens_each": model.tokens.total() / len(chats),
                "tokens_each_without_replay": (model.tokens.total() - model.tokens["replay"]) / len(chats),
                "by_stage": {stage: count / len(chats) for stage, count in model.tokens.items()},
                "skills": home.value(SERVED),
            }


def library_size(bench: Bench) -> Figures:
    chats = bench.corpus.chats("sgd", 100)
    for skills in (10, bench.scaled(500)):
        library = made_up(skills, 2)
        with bench.home(model := Model(library + chats)) as home:
            home.learn(library)
            served = home.value(SERVED)
            model.tokens.clear()
            home.learn(chats)
            yield {"skills": served, "read_and_route_tokens_each": (model.tokens["read"] + model.tokens["place"]) / 100}
