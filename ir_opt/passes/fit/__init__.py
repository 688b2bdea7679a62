"""Fits a memory budget by running ops slice by slice, and by computing some values again.

`reading` turns a block into the `tasks` model. `groups` finds what one loop could run, `plans` chooses among those,
and `recompute` shortens long lives. All that is arithmetic on the model; only `writing` changes the IR.
"""
