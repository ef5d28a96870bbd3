"""The application: Flask, behind the predict front, inside the middleware."""

from flask import Flask

from secateur.api.app import add_api
from secateur.operations.service import Service
from secateur.server.bridge import Bridge
from secateur.server.front import Front
from secateur.server.middleware import Middleware
from secateur.web.app import add_pages


def create_app(service: Service) -> Flask:
    """Every route, with no access check: that is the middleware's."""
    app = Flask("secateur", static_folder=None)
    app.extensions["secateur"] = service
    add_api(app)
    add_pages(app)
    return app


def create_asgi(service: Service) -> Middleware:
    return Middleware(service, Front(service, Bridge(create_app(service))))
