"""schemathesis tries the gate with requests made from its own OpenAPI document."""

import subprocess
import sys

import jsonschema_rs

from tests.support.servers import clean_environment

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_no_generated_request_gets_a_500_or_a_reply_outside_the_schema(start_gate, tmp_path):
    server = start_gate()
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/schema", "--checks", CHECKS]
    command += ["--phases", "examples,fuzzing", "--max-examples", "5", "--seed", "1", "--no-shrink"]
    environment = clean_environment(NO_PROXY="127.0.0.1")
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert server.metric("gate_decisions_total") > 0
    assert not server.events("request_failed") + server.events("stage_failed")


def test_every_example_fits_its_schema(gate):
    document = gate.get("/schema").json()
    shown = [
        (operation["operationId"], content)
        for path in document["paths"].values()
        for operation in path.values()
        for part in (operation.get("requestBody", {}), *operation["responses"].values())
        for content in part.get("content", {}).values()
        if "example" in content
    ]
    assert len(shown) >= 10
    for name, content in shown:
        schema = content["schema"] | {"components": document["components"]}
        assert not list(jsonschema_rs.iter_errors(schema, content["example"])), name
