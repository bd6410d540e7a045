"""The drawing layer that all learners share.

Its modules import matplotlib, so a learner imports them inside the function that draws.

`canvas` has axes, colours and keywords, and `charts` the plots that are not trees. `dendrogram`, `boxes`
and `partition` draw a `TreeView`, with text that `lettering` measures and `fitting` keeps apart.
"""
