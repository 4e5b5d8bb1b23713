"""The functions of the Python interface."""

from collections.abc import Callable

from lgpe_cli.api import graphs, models, pairs, research, tasks, training
from lgpe_cli.api.keywords import public
from lgpe_cli.graphs.collection import Collection

check = public(models.CheckOptions, models.check)

compare = public(pairs.CompareOptions, pairs.compare)
demo = public(pairs.DemoOptions, pairs.demo)
dimension = public(pairs.DimensionOptions, pairs.dimension)
run_benchmarks = public(pairs.RunBenchmarksOptions, pairs.run_benchmarks)
run_brec = public(pairs.RunBrecOptions, pairs.run_brec)
run_pairs = public(pairs.RunPairsOptions, pairs.run_pairs)

audit = public(tasks.AuditOptions, tasks.audit)
census = public(tasks.CensusOptions, tasks.census)
colours = public(tasks.ColoursOptions, tasks.colours)
run_csl = public(tasks.RunCslOptions, tasks.run_csl)

hierarchy = public(research.HierarchyOptions, research.hierarchy)
hunt = public(research.HuntOptions, research.hunt)
patterns = public(research.PatternsOptions, research.patterns)
place = public(research.PlaceOptions, research.place)
report = public(research.ReportOptions, research.report)
verify = public(research.VerifyOptions, research.verify)

catalogue = public(graphs.CatalogueOptions, graphs.catalogue)
download = public(graphs.DownloadOptions, graphs.download)
encode = public(graphs.EncodeOptions, graphs.encode)
# A dataclass cannot tell a type checker of `*arguments`.
generate: Callable[..., Collection] = public(graphs.GenerateOptions, graphs.generate)
inspect = public(graphs.InspectOptions, graphs.inspect)
line_graph = public(graphs.LineGraphOptions, graphs.line_graph)
read_graphs = public(graphs.ReadGraphsOptions, graphs.read_graphs)
write_graphs = public(graphs.WriteGraphsOptions, graphs.write_graphs)

train_brec = public(training.TrainBrecOptions, training.train_brec)
train_csl = public(training.TrainCslOptions, training.train_csl)
train_pairs = public(training.TrainPairsOptions, training.train_pairs)
train_zinc = public(training.TrainZincOptions, training.train_zinc)
