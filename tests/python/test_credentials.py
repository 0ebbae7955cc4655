"""Who asks, and where: as each cloud's own library finds it. Only mocks on loopback are asked."""

import json
import os
import re
import subprocess
import time

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.session import Session

import cloud_mocks
import lakesift
from test_cli import run

LATER = "2099-01-01T00:00:00Z"
PROCESS = (
    """credential_process = echo '{"Version":1,"AccessKeyId":"RUN","SecretAccessKey":"s"}'\n"""
)


def keys(name, sign=" ="):
    return f"aws_access_key_id{sign} {name}\naws_secret_access_key{sign} made-up\n"


@pytest.fixture
def configure(tmp_path, monkeypatch, save, server):
    """HERE in the texts stands for the server."""
    (tmp_path / "lake").mkdir()
    save("n\n7\n", "lake/a.csv")

    def configure(config="", credentials="", **variables):
        save(config.replace("HERE", server.url), "config")
        save(credentials, "keys")
        files = {"AWS_CONFIG_FILE": "~/config", "AWS_SHARED_CREDENTIALS_FILE": "~/keys"}
        for name, value in (files | {"HOME": str(tmp_path)} | variables).items():
            monkeypatch.setenv(name, value.replace("HERE", server.url))

    return configure


def asker(request):
    signed = re.search(r"Credential=(\w+)/\d+/([\w-]+)", request.headers["authorization"])
    return request.target, *signed.groups(), request.headers.get("x-amz-security-token")


BASE = "[default]\nregion = eu-west-1\nendpoint_url = HERE\n"
CONFIGURATIONS = {
    "services": (
        "[default]\nregion = eu-west-1\nendpoint_url = HERE/no\nservices = s\n"
        + keys("A")
        + "[services s]\nsts =\n  endpoint_url = HERE/no\ns3 =\n  endpoint_url = HERE\n",
        "",
        {},
    ),
    "another block": (
        BASE + "dynamodb =\n  endpoint_url = HERE/no\n  region = x\n" + keys("A"),
        "",
        {},
    ),
    "quoted name": (
        BASE + keys("A") + BASE.replace("default", 'profile  "b c"') + keys("B"),
        "",
        {"AWS_DEFAULT_PROFILE": "b c"},
    ),
    "colons and comments": (BASE, "# a = b\n[default]\n; c = d\n" + keys("A", ":"), {}),
    "no mixing of files": (
        BASE + keys("B") + "aws_session_token = t\n",
        "[default]\n" + keys("A"),
        {},
    ),
    "a continued line": (BASE + PROCESS.replace("echo ", "echo\n  # x\n    "), "", {}),
    "process before config": (BASE + keys("A") + PROCESS, "", {}),
    "credentials before process": (BASE + PROCESS, "[default]\n" + keys("A"), {}),
    "environment first": (
        BASE + PROCESS,
        "",
        {"AWS_ACCESS_KEY_ID": "E", "AWS_SECRET_ACCESS_KEY": "s", "AWS_SECURITY_TOKEN": "t"},
    ),
}


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_configuration_is_read_as_botocore_reads_it(configure, server, name):
    config, credentials, variables = CONFIGURATIONS[name]
    configure(config, credentials, **variables)
    Session().create_client("s3").get_object(Bucket="lake", Key="a.csv")["Body"].read()
    assert run("scan", "s3://lake/a.csv").stdout == "n\n7\n"
    assert asker(server.requests[0]) == asker(server.requests[1])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        (
            "role_arn = arn:aws:iam::1:role/r\nsource_profile = default\n",
            r"role_arn.*lakesift\[aws\]",
        ),
        ("sso_session = s\nsso_account_id = 1\n", r"sso_account_id.*lakesift\[aws\]"),
        ("credential_process = sh -c 'exit 3'\n", "credential_process.*status 3"),
        ("credential_process = echo s3cr3t\n", "did not print JSON"),
    ],
)
def test_a_profile_that_cannot_be_followed_sends_nothing(configure, server, setting, message):
    keyed = "[default]\n" + keys("OTHER")
    configure(BASE.replace("default", "profile p") + setting, keyed, AWS_PROFILE="p")
    complaint = run("scan", "s3://lake/a.csv").stderr
    assert re.search(message, complaint)
    assert "s3cr3t" not in complaint
    assert server.requests == []


def test_a_byte_order_mark_hides_no_keys(configure, server):
    configure(BASE, "\ufeff[default]\n" + keys("A"))
    assert run("scan", "s3://lake/a.csv").stdout == "n\n7\n"
    assert asker(server.requests[0])[1] == "A"


def answer_posts(server, monkeypatch, answer):
    def do_POST(handler):
        body = answer(handler.path, handler.rfile.read(int(handler.headers["Content-Length"])))
        handler.send_head(200, len(body), {"Content-Type": "application/json"})
        handler.wfile.write(body.encode())

    monkeypatch.setattr(server.RequestHandlerClass, "do_POST", do_POST, raising=False)


@pytest.mark.parametrize("action", ["AssumeRole", "AssumeRoleWithWebIdentity"])
def test_roles_come_through_botocore(configure, server, monkeypatch, save, action):
    role = "arn:aws:iam::123456789012:role/reader"
    if action == "AssumeRole":
        configure(
            f"{BASE}role_arn = {role}\nsource_profile = default\n", "[default]\n" + keys("OWN")
        )
    else:
        configure(
            BASE,
            "[default]\n" + keys("OWN"),
            AWS_DEFAULT_PROFILE="default",
            AWS_ROLE_ARN=role,
            AWS_WEB_IDENTITY_TOKEN_FILE=str(save("a.web.token", "token")),
        )
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", server.url)
    granted = (
        f"<{action}Response><{action}Result><Credentials><AccessKeyId>ROLE</AccessKeyId>"
        "<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>"
        f"<Expiration>{LATER}</Expiration></Credentials></{action}Result></{action}Response>"
    )
    asked = []
    answer_posts(server, monkeypatch, lambda path, body: asked.append(body) or granted)
    for _ in range(2):
        assert lakesift.scan("s3://lake/a.csv").count() == 1
    assert {asker(request) for request in server.requests} == {
        ("/lake/a.csv", "ROLE", "eu-west-1", "t")
    }
    assert len(asked) == 1


def test_a_containers_role(configure, server, save):
    granted = {"AccessKeyId": "TASK", "SecretAccessKey": "s", "Token": "t", "Expiration": LATER}
    save(json.dumps(granted), "role")
    configure(BASE, AWS_CONTAINER_CREDENTIALS_FULL_URI="HERE/role")
    assert "AWS_CONTAINER_CREDENTIALS_FULL_URI asks" in run("scan", "s3://lake/a.csv").stderr
    assert lakesift.scan("s3://lake/a.csv").count() == 1
    assert asker(server.requests[-1])[1] == "TASK"


def test_a_service_account_of_google(configure, server, monkeypatch, save):
    key = subprocess.check_output(
        ["openssl", "genrsa", "2048"], text=True, stderr=subprocess.DEVNULL
    )
    account = {"type": "service_account", "client_email": "a@example.org", "private_key": key}
    file = save(
        json.dumps(account | {"token_uri": f"{server.url}/token", "project_id": "p"}), "key"
    )
    configure(GOOGLE_APPLICATION_CREDENTIALS=str(file))
    answer_posts(server, monkeypatch, lambda *_: '{"access_token": "granted", "expires_in": 3600}')
    server.fault = cloud_mocks.gcs
    native = run("scan", "gs://lake/a.csv", "--storage-option", f"endpoint={server.url}")
    assert "pip install 'lakesift[gcs]'" in native.stderr
    options = {"endpoint": server.url, "user_project": "payer"}
    assert lakesift.scan("gs://lake/a.csv", storage_options=options).count() == 1
    [request] = server.requests
    assert request.headers["authorization"] == "Bearer granted"
    assert request.headers["x-goog-user-project"] == "payer"


def test_an_identity_of_azure(configure, server, tmp_path):
    """That of its command line, which a script stands in for."""
    token = {"accessToken": "granted", "expires_on": int(time.time()) + 3600}
    (tmp_path / "az").write_text(f"#!/bin/sh\necho '{json.dumps(token)}'\n")
    (tmp_path / "az").chmod(0o755)
    configure(AZURE_TOKEN_CREDENTIALS="AzureCliCredential", PATH=f"{tmp_path}:{os.environ['PATH']}")
    server.fault = cloud_mocks.azure
    assert lakesift.scan("az://lake/a.csv", storage_options={"endpoint": server.url}).count() == 1
    assert server.requests[0].headers["authorization"] == "Bearer granted"


def test_who_pays_and_other_headers_are_signed_as_botocore_signs(configure, server):
    configure(BASE + keys("A"))
    options = {"requester_pays": True, "headers": {"X-Amz-Expected-Bucket-Owner": " 1  2"}}
    [split] = lakesift.scan("s3://lake/a.csv", storage_options=options).splits("1MB")
    assert lakesift.Split.from_json(split.to_json()).read().count() == 1
    assert {request.headers["x-amz-request-payer"] for request in server.requests} == {"requester"}
    headers = server.requests[0].headers
    theirs = AWSRequest("GET", f"{server.url}/lake/a.csv")
    for name in ("date", "content-sha256", "request-payer", "expected-bucket-owner"):
        theirs.headers[f"x-amz-{name}"] = headers[f"x-amz-{name}"]
    theirs.context["timestamp"] = headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials("A", "made-up"), "s3", "eu-west-1")
    text = signer.string_to_sign(theirs, signer.canonical_request(theirs))
    assert headers["authorization"].endswith(signer.signature(text, theirs))


@pytest.mark.parametrize(
    ("region", "setting"),
    [
        *((region, "") for region in ("cn-north-1", "eusc-de-east-1", "us-gov-west-1")),
        *((region, "") for region in ("us-iso-east-1", "us-isob-east-1", "us-isof-south-1")),
        ("eu-isoe-west-1", ""),
        ("us-west-2", "use_fips_endpoint = true"),
        ("us-west-2", "use_dualstack_endpoint = true"),
    ],
)
def test_the_hosts_of_aws_are_botocores(configure, server, monkeypatch, region, setting):
    """A proxy notes which is asked for, and refuses."""
    hosts = []

    def do_CONNECT(handler):
        hosts.append(handler.path)
        handler.send_head(403, 0)

    monkeypatch.setattr(server.RequestHandlerClass, "do_CONNECT", do_CONNECT, raising=False)
    configure(
        f"[default]\nregion = {region}\n{setting}\n{keys('A')}", https_proxy="HERE", no_proxy=""
    )
    monkeypatch.delenv("NO_PROXY", raising=False)
    assert run("scan", "s3://lake/a.csv", "--storage-option", "retries=0").returncode != 0
    theirs = Session().create_client("s3").meta.endpoint_url
    assert hosts == [f"lake.{theirs.removeprefix('https://')}:443"]
