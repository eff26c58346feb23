"""The heatmap and the charts: what each shows, as plain data, and its plot on pyqtgraph."""
