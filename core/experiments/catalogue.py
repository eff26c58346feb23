"""The experiments by name."""

from core.experiments import griffin_perona, marszalek_schmid

EXPERIMENTS = {
    "ms-table1": marszalek_schmid.table_1,
    "ms-fig1": marszalek_schmid.figure_1,
    "ms-fig5": marszalek_schmid.figure_5,
    "ms-fig6": marszalek_schmid.figure_6,
    "ms-fig7": marszalek_schmid.figure_7,
    "gp-fig2": griffin_perona.figure_2,
    "gp-fig3": griffin_perona.figure_3,
    "gp-fig6": griffin_perona.figure_6,
    "gp-fig8": griffin_perona.figure_8,
    "gp-fig9": griffin_perona.figure_9,
}
PAPERS = {"ms": marszalek_schmid.published, "gp": griffin_perona.published}
