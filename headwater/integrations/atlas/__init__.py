"""Apache Atlas's v2 REST API. `urls` lists the routes; each takes a `Call` and returns JSON."""
