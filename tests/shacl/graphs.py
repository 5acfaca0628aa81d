"""Graphs and shapes from a few lines of Turtle."""

from labtrust.evidence.bundle import Bundle, BundleFiles, File, WorkflowFiles

PREFIXES = (
    "@prefix : <https://jhcontext.com/vocab#> . @prefix prov: <http://www.w3.org/ns/prov#> . "
    "@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix owl: <http://www.w3.org/2002/07/owl#> . "
    "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . "
    "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . "
    "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . "
)


def turtle(name, text):
    """The prefixes share the first line, so that line numbers are those of `text`."""
    return File(name, (PREFIXES + text).encode())


def bundle_of(main, zone=None, **others):
    def workflow(name, graph):
        return WorkflowFiles(prov=[graph if isinstance(graph, File) else turtle(name, graph)])

    rest = {name: workflow(f"{name}.ttl", graph) for name, graph in others.items()}
    return Bundle(BundleFiles("bundle", workflow("prov.ttl", main), rest), zone)
