"""Product recommendations from a shopper's events. Steps pass raw data as well as facts."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from labtrust.evidence.facts import Facts

Rows = Sequence[Mapping[str, str]]
_EVENT_WEIGHTS = {"browse": 1, "purchase": 3}


def profile(events: Rows) -> Facts:
    purchases = [event for event in events if event["event"] == "purchase"]
    return Facts(
        purchase_event=[event["product"] for event in purchases],
        category_affinity=_shares(events, "category"),
        brand_preference=_shares(events, "brand"),
        price_preference=median(float(event["price"]) for event in events),
        situation="repeat_customer" if len(purchases) > 1 else "active_shopper",
    )


def _shares(events: Rows, column: str) -> dict[str, float]:
    weights: Counter[str] = Counter()
    for event in events:
        weights[event[column]] += _EVENT_WEIGHTS[event["event"]]
    return {name: round(weight / weights.total(), 3) for name, weight in weights.items()}


def search(shopper: Facts, catalogue: Rows) -> list[dict[str, Any]]:
    """Its output is no Facts, so only `raw_forward` lets the next step see it."""
    usual = shopper["price_preference"]
    return [
        {
            "product": item["product"],
            "category": shopper["category_affinity"].get(item["category"], 0),
            "brand": shopper["brand_preference"].get(item["brand"], 0),
            "price": min(float(item["price"]), usual) / max(float(item["price"]), usual),
        }
        for item in catalogue
        if item["product"] not in shopper["purchase_event"]
    ]


def personalize(candidates: list[dict[str, Any]], *, count: int, seed: int) -> Facts:
    """The best matches, and one other product drawn at random to explore the shopper's taste."""
    weights = {"category": 0.5, "brand": 0.3, "price": 0.2}
    scores = {
        candidate["product"]: round(sum(candidate[key] * weights[key] for key in weights), 3)
        for candidate in candidates
    }
    ranked = sorted(scores, key=lambda product: -scores[product])
    best, rest = ranked[:count], ranked[count:]
    explored = random.Random(seed).sample(rest, min(len(rest), 1))
    return Facts(
        recommended_product=best + explored,
        recommendation_confidence=[scores[product] for product in best + explored],
        personalization_explanation={"weights": weights, "drawn_at_random": explored},
    )


def personalize_in_prose(events: Rows, catalogue: Rows) -> str:
    """The mistake that `semantic_conformance` is for: an answer that no machine can audit."""
    chosen = personalize(search(profile(events), catalogue), count=2, seed=0)
    return f"You might like: {', '.join(chosen['recommended_product'])}."
