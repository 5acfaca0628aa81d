"""Puts reviewers' own outcomes in the words of the decisions.

Two systems often spell one outcome two ways. Each agreement would then read as an override, which
hides a reviewer who only signs, and gives `fairness` the wrong final outcome.
"""

from labtrust.sources.tables.account import RowAccount
from labtrust.sources.tables.cases import in_words_of, outcome_key
from labtrust.sources.tables.loading import Loaded
from labtrust.tables.database import ScratchDatabase
from labtrust.tables.header import FileRow
from labtrust.tables.table import load_lines


def align_outcomes(
    database: ScratchDatabase, decisions: Loaded, reviews: Loaded, account: RowAccount
) -> None:
    def words(rows: str) -> list[str]:
        return [word for (word,) in database.all(f"SELECT DISTINCT outcome FROM {rows} ORDER BY 1")]

    if not (said := words(f"{reviews.sql} WHERE outcome <> ''")):
        return
    decided = words(decisions.sql)
    exact, by_key = {it.casefold() for it in decided}, {outcome_key(it): it for it in decided}
    # "approved" and "rejected" beside "approve" and "decline" may well be verdicts on the AI.
    alone = words(f"{reviews.sql} WHERE outcome <> '' AND coalesce(verdict, '') = ''")
    keys = set(map(outcome_key, alone))
    shared = any(word.casefold() in exact for word in alone)
    if len(keys) > 1 and not shared and not keys <= by_key.keys():
        file = next(file for file in reviews.files if "outcome" in file.headers)
        cause = f"the column {file.headers['outcome']!r} is not in the words of the decisions"
        account.find("reviews", "outcomes_unrelated", cause, file, None)
        return
    changes = (
        FileRow(0, [it, in_words_of(it, by_key)]) for it in said if it.casefold() not in exact
    )
    table = load_lines(database, changes, {"said": 0, "meant": 1}, "outcomes")
    database.run(f"UPDATE {reviews.sql} SET outcome = meant FROM {table} WHERE outcome = said")
