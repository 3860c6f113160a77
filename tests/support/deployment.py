"""`wikiedits up`, driven through the same GraphQL API that its UI uses."""

import shutil
from contextlib import contextmanager, suppress

import psutil
import pytest
import requests
from playwright.sync_api import sync_playwright

from tests.support.lake import eventually, start
from tests.support.servers import free_port

LOCATION = {"repositoryLocationName": "wikiedits", "repositoryName": "__repository__"}


class Deployment:
    def __init__(self, process, url):
        self.process, self.url = process, url

    def ask(self, query, **variables):
        body = {"query": query, "variables": variables}
        answer = requests.post(f"{self.url}/graphql", json=body, timeout=60).json()
        assert "errors" not in answer, answer
        (result,) = answer["data"].values()
        return result

    def is_ready(self):
        assert self.process.poll() is None
        with suppress(requests.ConnectionError):
            return self.ask("{repositoriesOrError {... on RepositoryConnection {nodes {name}}}}")[
                "nodes"
            ]

    def launch(self, job, run_config):
        return self._launch(selector={**LOCATION, "jobName": job}, runConfigData=run_config)

    def launch_assets(self, assets, partition):
        selection = [{"path": [asset]} for asset in assets]
        return self._launch(
            selector={**LOCATION, "jobName": "__ASSET_JOB", "assetSelection": selection},
            executionMetadata={"tags": [{"key": "dagster/partition", "value": partition}]},
        )

    def _launch(self, **params):
        result = self.ask(
            """mutation($params: ExecutionParams!) {launchRun(executionParams: $params) {
                __typename ... on LaunchRunSuccess {run {id}}}}""",
            params=params,
        )
        assert result["__typename"] == "LaunchRunSuccess", result
        return result["run"]["id"]

    def runs(self):
        query = """{runsOrError {... on Runs {
            results {id jobName status startTime tags {key value}}}}}"""
        return self.ask(query)["results"]

    def is_idle(self):
        return all(run["status"] in ("SUCCESS", "FAILURE") for run in self.runs())

    def final_status(self, run_id):
        def status():
            (found,) = (run["status"] for run in self.runs() if run["id"] == run_id)
            return found if found in ("SUCCESS", "FAILURE") else None

        return eventually(status, pause=2)


@contextmanager
def running(home, **options):
    port, web_port = free_port(), free_port()
    with (home.parent / "up.log").open("a") as log:
        process = start(
            home, "up", "--port", port, "--web-port", web_port, stdout=log, stderr=log, **options
        )
    deployment = Deployment(process, f"http://127.0.0.1:{port}")
    deployment.web = f"http://127.0.0.1:{web_port}"
    try:
        eventually(deployment.is_ready, pause=1)
        yield deployment
    finally:
        deployment.descendants = descendants(process)
        process.terminate()
        try:
            process.wait(90)
        finally:
            _, deployment.left_running = psutil.wait_procs(deployment.descendants, timeout=10)
            for straggler in deployment.left_running:
                straggler.kill()


def descendants(process):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True)
    return []


@contextmanager
def browser_page(**options):
    """A Chromium page that can reach only loopback."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[only_loopback])
        yield browser.new_page(**{"viewport": {"width": 1400, "height": 900}, **options})
        browser.close()


@contextmanager
def serving(home):
    """The address of `wikiedits serve`."""

    def is_up():
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/openapi.json").ok

    url = f"http://127.0.0.1:{(port := free_port())}"
    with start(home, "serve", "--port", port, stdout=None, stderr=None) as process:
        try:
            eventually(is_up)
            yield url
        finally:
            process.terminate()
