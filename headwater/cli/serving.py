import gc
import os
import signal
import socket
import sys
from contextlib import nullcontext
from typing import Annotated

from typer import Option

from catalog import limits
from catalog.errors import HeadwaterError
from headwater.cli.output import print_text, say
from headwater.cli.supervision import exit_with_parent, supervised_worker

_EVERY_ADDRESS = ("0.0.0.0", "::")  # noqa: S104
_FORM_BYTES = limits.MIB  # what a multipart form adds to its file


def serve(
    demo: Annotated[bool, Option("--demo", help="Load a made-up retailer to explore.")] = False,
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="P", min=0, max=65535, help="0 picks a free one.")] = 8000,
    no_worker: Annotated[bool, Option("--no-worker", help="Leave jobs to other workers.")] = False,
) -> None:
    """Start the web server and a worker."""
    from django.conf import settings
    from django.urls import get_resolver
    from waitress.server import create_server

    from catalog.access.accounts import an_admin_has_a_password, local_admin
    from frontend.accounts.links import sign_in_link
    from headwater.wsgi import application

    listener = _listen(host, port)
    shown_host = "127.0.0.1" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    if host not in _EVERY_ADDRESS:
        settings.ALLOWED_HOSTS.append(shown_host)
    elif not os.environ.get("HEADWATER_HOSTS"):
        settings.ALLOWED_HOSTS.append("*")
    if demo:
        from lineage.demo import load_demo

        load_demo()
    server = create_server(
        application,
        sockets=[listener],
        threads=8,
        max_request_body_size=limits.UPLOAD_BYTES + _FORM_BYTES,
        ident="Headwater",
    )
    url = f"http://{shown_host}:{listener.getsockname()[1]}"
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with nullcontext() if no_worker else supervised_worker():
        get_resolver().check()  # loads every view now, not in the first request
        gc.freeze()
        say(f"Headwater is at {url}, with its files in {settings.HOME}. Ctrl+C stops it.")
        if demo or not an_admin_has_a_password():
            print_text(
                f"Sign in with this link, which works once:\n{sign_in_link(url, local_admin())}"
            )
        server.run()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        message = f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host."
        raise HeadwaterError(message) from None


def worker(
    concurrency: Annotated[int, Option(min=1, help="How many jobs to run at once.")] = 2,
    supervised: Annotated[bool, Option(hidden=True)] = False,
) -> None:
    """Start a Celery worker, which runs uploaded imports."""
    from headwater.celery import app

    if supervised:
        exit_with_parent()
    else:
        say("The worker is starting. Ctrl+C stops it.")
    options = ["--pool=threads", f"--concurrency={concurrency}"]
    unused = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", *options, *unused])
