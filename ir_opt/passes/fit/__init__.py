"""Fits a memory budget by running ops slice by slice, and by computing some values again.

`reading` turns a block into the `tasks` model, and asks `bodies` and `cuts` about each structured op. `groups` finds
what one loop could run, `prices` counts what that would hold, `plans` chooses, and `recompute` shortens long lives.
All that is arithmetic on the model. Only `writing`, with `scopes` and `scratch`, changes the IR.
Before that, `parts` splits the buffers that are read only in parts, where `splits` finds that it gains.
`budget` sets the target of each function, with `trials` where it must, and `blocks` that of each block.
"""
