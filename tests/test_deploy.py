import json
import shlex
import sys
import tomllib

import kubernetes_validate
import pytest
import yaml
from packaging.requirements import Requirement

from arduo.cli.arguments import build_parser
from deploy.rehearse import stages
from tests.helpers import ROOT, run

DEPLOY = ROOT / "deploy"


def validate(resource):
    kubernetes_validate.validate(resource, kubernetes_validate.latest_version(), strict=True)


def test_compose_fits_its_schema_and_the_command():
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec"]
    finished = run(DEPLOY / "compose.yaml", command=check)
    assert finished.returncode == 0, finished.stdout
    for name, service in yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"].items():
        assert service["build"]["target"] in stages()
        assert build_parser().parse_args(["serve", name, *service["command"]]).insecure
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))


@pytest.mark.parametrize("path", sorted(DEPLOY.glob("kubernetes/*")), ids=lambda path: path.stem)
def test_manifests_fit_their_schemas_and_the_command(path):
    for resource in yaml.safe_load_all(path.read_text()):
        validate(resource)
        if resource["kind"] == "Deployment":
            (container,) = resource["spec"]["template"]["spec"]["containers"]
            options = build_parser().parse_args(["serve", container["name"], *container["args"]])
            assert options.health_port == container["readinessProbe"]["grpc"]["port"]
            assert options.token_file and not options.insecure


def test_the_port_that_the_image_serves_http_on_is_exposed_everywhere():
    image = dict(stages()["regression"][1])
    port = build_parser().parse_args(json.loads(image["ENTRYPOINT"])[1:]).http_port
    assert str(port) in image["EXPOSE"].split()
    compose = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
    assert f"127.0.0.1:{port}:{port}" in compose["services"]["regression"]["ports"]
    service, _ = yaml.safe_load_all((DEPLOY / "kubernetes/regression.yaml").read_text())
    assert {"name": "https", "port": port} in service["spec"]["ports"]


def test_the_ray_jobs_pods_and_command():
    job = yaml.safe_load((DEPLOY / "rayjob.yaml").read_text())["spec"]
    assert build_parser().parse_args(shlex.split(job["entrypoint"])[1:]).ray_address == "auto"
    assert job["rayClusterSpec"]["authOptions"] == {"mode": "token"}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    (ray,) = map(Requirement, project["optional-dependencies"]["cluster"])
    assert job["rayClusterSpec"]["rayVersion"] in ray.specifier
    for group in (
        job["rayClusterSpec"]["headGroupSpec"],
        *job["rayClusterSpec"]["workerGroupSpecs"],
    ):
        validate(
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ray"}, **group["template"]}
        )
