"""Several clusters' jobs as one table. Each keeps its own user, clock and arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from llview_tui.base.pacing import paced
from llview_tui.lml.job_rows import in_status_order, sort_by, sort_field
from llview_tui.lml.job_table import JobTable, Spot
from llview_tui.lml.table import Row, Table
from llview_tui.model.elements import Job
from llview_tui.model.fields import Field

#: A place is one number, to be small: the table's position above these bits, and the row's below.
_ROW_BITS = 32
_ROW_MASK = (1 << _ROW_BITS) - 1


class MergedTable:
    def __init__(self, tables: Sequence[JobTable]) -> None:
        first = tables[0]
        self.view, self.fields = first.view, first.fields
        self.columns, self.sorted_by = first.columns, first.sorted_by
        self.tasks = sum(table.tasks for table in tables)
        self._tables = tables
        self._places = list(self._with_nested(self._ordered()))

    def __len__(self) -> int:
        return len(self._places)

    def spot(self, index: int) -> Spot:
        table, row = self._at(self._places[index])
        return table.spot(row)

    def job(self, index: int) -> Job:
        return self._job(self._places[index])

    def row(self, index: int) -> Row:
        table, row = self._at(self._places[index])
        return table.row(row)

    def follow(self, earlier: Table, index: int) -> int | None:
        if not isinstance(earlier, JobTable | MergedTable):
            return None
        was, job = earlier.spot(index)
        for position, table in enumerate(self._tables):
            if table.cluster == was.cluster and (row := table.find(job)) is not None:
                return self._places.index(position << _ROW_BITS | row)
        return None

    def first_of(self, cluster: int, family: str = "") -> int | None:
        for position, table in enumerate(self._tables):
            if (row := table.first_of(cluster, family)) is not None:
                return self._places.index(position << _ROW_BITS | row)
        return None

    def _at(self, place: int) -> tuple[JobTable, int]:
        return self._tables[place >> _ROW_BITS], place & _ROW_MASK

    def _job(self, place: int) -> Job:
        return self._tables[place >> _ROW_BITS].job(place & _ROW_MASK)

    def _ordered(self) -> list[int]:
        places = [
            position << _ROW_BITS | row
            for position, table in enumerate(self._tables)
            for row in paced(range(len(table)), 500)
            if not table.is_nested(table.job(row))
        ]
        sorts = [sort_field(self.view, table.fields) for table in self._tables]
        if fields := list(filter(None, sorts)):
            places = sort_by(places, self._across(fields), self.view.descending)
        else:
            # Priorities mean nothing from one cluster to the next, so each keeps its own order.
            places = in_status_order(places, lambda place: self._job(place).status)
        if not self.view.mine_first:
            return places
        own = [self._job(p).user == self._tables[p >> _ROW_BITS].user for p in paced(places, 500)]
        pairs = list(zip(places, own, strict=True))
        return [p for p, mine in pairs if mine] + [p for p, mine in pairs if not mine]

    def _across(self, fields: Sequence[Field]) -> Field:
        return replace(fields[0], get=lambda p: fields[p >> _ROW_BITS].get(self._job(p)))

    def _with_nested(self, places: Sequence[int]) -> Iterator[int]:
        for place in paced(places, 500):
            yield place
            table, row = self._at(place)
            while self.view.unfolded and row + 1 < len(table):
                if not table.is_nested(table.job(row + 1)):
                    break
                place, row = place + 1, row + 1
                yield place
