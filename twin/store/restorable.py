"""Records whose removal can be undone."""

from twin.store.records import Records, Stored


class RestorableRecords(Records[Stored]):
    def restore(self, record: Stored) -> Stored:
        """Under the id that it had, by which others know it. No id is given twice, so that one is free."""
        with self._database.write() as connection:
            added = self.add(record)
            connection.execute(self._table.update().where(self._has_id(added.id)).values(id=record.id))
        return record
