"""Dagster's web server, as `up` runs it. Dagster's own command answers any Host and Origin."""

import sys

import dagster as dg
import uvicorn
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import WorkspaceFileTarget
from dagster_webserver.app import create_app_from_workspace_process_context

from resources.settings import load_settings
from wikiedits_assets.web.hosts import own_pages_only

if __name__ == "__main__":
    workspace_file, host, port = sys.argv[1:]
    target = WorkspaceFileTarget(paths=[workspace_file])
    with (
        dg.DagsterInstance.get() as instance,
        WorkspaceProcessContext(instance, target) as workspace,
    ):
        app = create_app_from_workspace_process_context(workspace)
        guarded = own_pages_only(app, load_settings(), host)
        uvicorn.run(guarded, host=host, port=int(port), log_level="warning")
