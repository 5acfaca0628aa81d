"""Which types and fields a spec excludes, once policy's kinds and the spec's `allow` are applied.

Every name that comes out of here is the spec's or policy's, and never the evidence's.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from labtrust.evidence.fields import HashedFields, field_hash, names_id, spellings, stems
from labtrust.rdf.graph import reachable
from labtrust.rdf.terms import Term, text_of
from labtrust.rules.evidence import ArtifactTypes, folded


class Exclusions:
    def __init__(
        self,
        types: ArtifactTypes,
        kinds: Sequence[str],
        fields: Sequence[str],
        allow: Sequence[str],
    ) -> None:
        self._policy = types
        self._names_id = names_id(types)
        members = {folded(kind): list(map(folded, its)) for kind, its in types.kinds.items()}
        self._allowed = set(map(folded, allow))
        self._allowed |= types.members(reachable(self._allowed, members.get))
        given = {spelt: name for name in fields for spelt in spellings(name)}
        self._spelt = types.field_names | {folded(name): name for name in kinds} | given
        self._types = types.members(kinds) - self._allowed
        self._fields = (self._types | types.members(given)) - self._allowed
        self._beyond_policy = self._fields - types.field_names.keys()
        self.of_type = lru_cache(maxsize=1024)(self._of_type)
        self.among_types = lru_cache(maxsize=64)(self._among_types)  # cases repeat their types
        self.of_field = lru_cache(maxsize=4096)(self._of_field)

    def _of_type(self, written: str) -> str | None:
        """`biometric`, `ex:BiometricScan` and an IRI that ends so are all biometric."""
        local = re.split("[#/:]", written)[-1]
        whole = {folded(written), folded(local)}
        if whole & self._allowed:
            return None
        partly = set(self._policy.phrases(local, negatable=True))
        return self._first(whole & self._types or partly & self._types)

    def _among_types(self, *kinds: Term) -> list[tuple[Term, str]]:
        return [(kind, found) for kind in kinds if (found := self.of_type(text_of(kind)))]

    def _of_field(self, name: str) -> str | None:
        if spellings(name) & self._allowed:
            return None
        held = self._policy.names_in(name)
        found = self._first(spellings(name) & self._fields or held & self._fields)
        return found or self._encoding(stems(name) & self._beyond_policy)

    def among_hashes(self, text: str) -> Iterator[str]:
        """The excluded ones among the hashed fields of one entity."""
        hashed = HashedFields.parse(text)
        # A recorder states in clear each name that its policy knows, so most need no hashing.
        for name in self._beyond_policy if hashed.known == self._names_id else self._fields:
            if field_hash(hashed.salt, name) in hashed.fields:
                yield self._spelt[name]
        as_stem = {field_hash(hashed.salt, name): name for name in self._beyond_policy}
        for its_hash, held in hashed.fields.items():
            if self._fields.isdisjoint(held) and as_stem.keys().isdisjoint(held):
                continue
            if its_hash not in (field_hash(hashed.salt, name) for name in self._allowed):
                starts = (as_stem[it] for it in held if it in as_stem)
                yield str(self._first(self._fields.intersection(held)) or self._encoding(starts))

    def _encoding(self, names: Iterable[str]) -> str | None:
        """What to call a column such as the one-hot `school_a`, whose full name is not shown."""
        stem = self._first(names)
        return stem and f"{stem}_*"

    def _first(self, names: Iterable[str]) -> str | None:
        return next((self._spelt[name] for name in sorted(names)), None)
