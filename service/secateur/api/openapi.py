"""Prints openapi.yaml."""

from flask import Flask

from secateur.api.app import add_api, openapi_yaml

if __name__ == "__main__":
    app = Flask("secateur", static_folder=None)
    add_api(app)
    print(openapi_yaml(app), end="")
