"""Grading an essay without knowing its author, and a separate look at grades across groups."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from labtrust.evidence.facts import Facts

Rubric = Mapping[str, Any]


def ingest(essay: str, rubric: Rubric) -> Facts:
    words = re.findall(r"[a-z']+", essay.lower())
    return Facts(
        word_count=len(words),
        citation_count=len(set(re.findall(r"\[\d+\]", essay))),
        structural_element={
            "paragraphs": len(re.split(r"\n\s*\n", essay.strip())),
            "sentences": len(re.findall(r"[.!?](?:\s|$)", essay)),
            "reasons": sum(word in rubric["reasoning_words"] for word in words),
            "objections": sum(word in rubric["objection_words"] for word in words),
        },
    )


def grade(measured: Facts, rubric: Rubric) -> Facts:
    structure, full = measured["structural_element"], rubric["full_marks_at"]
    sentence_length = measured["word_count"] / max(structure["sentences"], 1)
    ratios = {
        "argument_quality": structure["reasons"] / full["reasons"],
        "evidence_strength": measured["citation_count"] / full["citations"],
        "critical_thinking": structure["objections"] / full["objections"],
        "writing_clarity": full["words_per_sentence"] / max(sentence_length, 1),
    }
    scores = {criterion: round(min(ratio, 1.0), 2) for criterion, ratio in ratios.items()}
    total = sum(scores[criterion] * weight for criterion, weight in rubric["weights"].items())
    earned = [letter for letter, least in rubric["grades"].items() if total >= least]
    return Facts(
        scores,
        rubric_score=round(total, 3),
        rubric_weights=rubric["weights"],
        overall_grade=max(earned, key=rubric["grades"].get),
        situation="review_pending",
    )


def review(graded: Facts, essay: str, rubric: Rubric) -> Facts:
    """The scripted teacher withholds the grade of an essay that is not on the set topic."""
    if any(word in essay.lower() for word in rubric["topic_words"]):
        return Facts(overall_grade=graded["overall_grade"], situation="grade_assigned")
    return Facts(overall_grade="withheld", situation="review_pending")


def equity(cohort: Sequence[Mapping[str, str]]) -> Facts:
    scores: dict[str, list[float]] = {}
    for student in cohort:
        scores.setdefault(student["group"], []).append(float(student["score"]))
    means = {group: round(fmean(its), 3) for group, its in sorted(scores.items())}
    gap = round(max(means.values()) - min(means.values()), 3)
    return Facts(rubric_score={"mean_by_group": means, "gap": gap}, situation="assessment_complete")


def equity_with_essay(cohort: Sequence[Mapping[str, str]], measured: Facts) -> Facts:
    """The mistake that `workflow_isolation` is for: group data meets one student's work."""
    return Facts(equity(cohort), word_count=measured["word_count"])
