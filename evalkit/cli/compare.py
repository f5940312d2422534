from typing import Annotated, Any

import typer

import evalkit
from evalkit.cli.command import command, show
from evalkit.core.options import COMPARE, Elsewhere


@command(*COMPARE, Elsewhere)
def compare(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="DATA [PIPELINE]...",
            help="A labelled file or folder, then pipelines: [name=]step+step+classifier.",
        ),
    ] = None,
    predictions: Annotated[
        bool,
        typer.Option(
            "--predictions", help="The arguments are files of predictions made elsewhere."
        ),
    ] = False,
    **options: Any,
) -> None:
    """Say which pipeline is better, by how much, and how sure that is.

    With one pipeline, give its full evaluation. With none, compare a line-up that suits the data.

    \b
    Examples:
      evalkit compare example:tickets nb "bigrams=words(ngrams=2)+tfidf+logistic(C=10)"
      evalkit compare --predictions old.csv new.csv --truth labels.csv --metric macro_f1
    """
    if predictions:
        show(evalkit.compare_predictions(options.pop("truth", None), arguments, **options))
    elif "truth" in options:
        raise evalkit.EvalkitError("--truth goes with --predictions.")
    else:
        data, *pipelines = arguments or [""]
        show(evalkit.compare(data or None, pipelines or None, **options))
