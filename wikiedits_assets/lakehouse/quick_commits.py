"""PyIceberg's commits, without the work that makes each slower than the last."""

from pyiceberg.manifest import ManifestContent, ManifestEntry, ManifestFile
from pyiceberg.table import Transaction
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.update.snapshot import _ManifestMergeManager, _OverwriteFiles


class QuickTransaction(Transaction):
    @property
    def table_metadata(self) -> TableMetadata:
        """PyIceberg copies all of it at each of a commit's many looks, even with no change."""
        return super().table_metadata if self._updates else self._table.metadata


class QuickOverwrite(_OverwriteFiles):
    def _deleted_entries(self) -> list[ManifestEntry]:
        return super()._deleted_entries() if self._deleted_data_files else []

    def _existing_manifests(self) -> list[ManifestFile]:
        """With no file to delete, no manifest needs to be read."""
        if self._deleted_data_files:
            return super()._existing_manifests()
        parent = self._transaction.table_metadata.snapshot_by_name(self._target_branch or "main")
        return parent.manifests(self._io) if parent else []

    def _process_manifests(self, manifests: list[ManifestFile]) -> list[ManifestFile]:
        """PyIceberg merges manifests only on appends."""
        merger = _ManifestMergeManager(
            target_size_bytes=2**20,
            min_count_to_merge=8,
            merge_enabled=True,
            snapshot_producer=self,
        )
        of_data = [manifest for manifest in manifests if manifest.content == ManifestContent.DATA]
        return merger.merge_manifests(of_data) + [m for m in manifests if m not in of_data]
