"""gunicorn reads this from the folder that it starts in. Its command line overrides it."""

import os

wsgi_app = "stook.app:server"
workers = int(os.environ.get("WEB_CONCURRENCY") or 2)
# With threads, a long upload holds up nobody and is not taken for a worker that hangs.
threads = 16
timeout = 120
graceful_timeout = 8  # Docker waits 10 seconds
limit_request_line = 8190  # a download's address holds the whole selection
control_socket_disable = True
