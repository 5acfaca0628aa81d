"""The sections of policy that say who decides and who reviews."""

from functools import cached_property
from typing import Literal, get_args

from labtrust.documents import Many, Model
from labtrust.rules.evidence import folded, words

VerdictKind = Literal["approved", "rejected", "overridden"]
REFUSALS: tuple[VerdictKind, ...] = ("rejected", "overridden")
Purpose = Literal["effect", "preparing", "outgoing"]


class Roles(Model):
    human: Many[str]
    """Roles that only a person holds."""
    deciding: Many[str]
    """Roles whose activities make a decision."""
    observing: Many[str]
    """Roles whose steps only watch, and so are never actions."""
    copies_of_ai_output: Many[str]
    """Entities that repeat the AI's output, and so are not sources."""
    never_sources: Many[str]
    """Types of entity that tell of the system and not of the case, and so are not sources."""
    effect_words: Many[str]
    preparing_words: Many[str]
    """Words in a step's name that suggest an effect, and those that suggest none."""
    outgoing_words: Many[str]
    """Words for something that a step may have either written or sent."""

    @cached_property
    def _purposes(self) -> dict[str, Purpose]:
        purposes: dict[str, Purpose] = dict.fromkeys(map(folded, self.preparing_words), "preparing")
        return purposes | dict.fromkeys(map(folded, self.effect_words), "effect")

    @cached_property
    def _outgoing(self) -> frozenset[str]:
        return frozenset(map(folded, self.outgoing_words))

    def purpose_of(self, name: str) -> Purpose | None:
        """What a step's name suggests: `draft_email` prepares, and `send_draft` has an effect."""
        said = [word for word in words(name) if not word.isdigit()]
        purposes = [self._purposes[word] for word in said if word in self._purposes]
        if "effect" in purposes and "and" in said:
            return "effect"
        is_outgoing = not self._outgoing.isdisjoint(said)
        purpose = purposes[0] if purposes else "outgoing" if is_outgoing else None
        # `send_for_review` and `refund_review` suggest no effect.
        is_for_review = said[-1:] in (["review"], ["reviewer"])
        return None if is_for_review and purpose != "preparing" else purpose


class Verdicts(Model):
    """The words that reviewers use for each verdict."""

    approved: Many[str]
    rejected: Many[str]
    overridden: Many[str]

    @cached_property
    def _kinds(self) -> dict[str, VerdictKind]:
        # A word that is listed twice takes the later, stricter meaning.
        kinds: tuple[VerdictKind, ...] = get_args(VerdictKind)
        return {folded(word): kind for kind in kinds for word in (*getattr(self, kind), kind)}

    def kind_of(self, word: str) -> VerdictKind | None:
        return self._kinds.get(folded(word))
