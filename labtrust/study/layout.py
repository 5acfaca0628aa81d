"""Where each file of a study goes, relative to its folder."""

from dataclasses import dataclass

MANIFEST = "manifest.json"
CONDITIONS = "conditions.jsonl"
SIGNER = "signer_fingerprint.txt"
README = "README.md"
SUMMARY = "RUN_SUMMARY.md"
FIGURES = "figures"
TABLES = f"{FIGURES}/data_tables"
REPORT = f"{FIGURES}/RUN_REPORT.md"
PDF = f"{FIGURES}/run_figures.pdf"

TOP_LEVEL = (MANIFEST, CONDITIONS, README, SUMMARY, FIGURES, "results", "logs", "evidence")


@dataclass(frozen=True)
class ConditionFiles:
    id: str

    @property
    def folders(self) -> list[str]:
        return [f"{kind}/{self.id}" for kind in ("results", "logs", "evidence")]

    @property
    def results(self) -> str:
        """Written last, so a condition that has it is finished."""
        return f"results/{self.id}/results.json"

    @property
    def log(self) -> str:
        return f"logs/{self.id}/episodes.jsonl"

    @property
    def expected_ids(self) -> str:
        return f"evidence/{self.id}/expected_ids.txt"

    def episode(self, number: int) -> str:
        return f"evidence/{self.id}/episode_{number:06}"

    @property
    def episodes(self) -> str:
        """A glob."""
        return f"evidence/{self.id}/episode_*"
