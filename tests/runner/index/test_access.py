"""Each way in which uv reaches a private index works for repro's own requests too, and for the uv that it runs."""

import os
import ssl
import subprocess

import pytest
import trustme
from uv import find_uv_bin

from repro.registry.errors import HostFault
from repro.runner.backends.containers.handover import install_settings
from repro.runner.index.client import fetch_page
from repro.runner.index.network import NetworkSettings
from repro.runner.index.settings import Index, discover_indexes
from tests import index as served

BUNDLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def assert_installs(repro):
    assert repro("run", repro.script("import widget"), "--with", "widget==1.0", "--json").result["outcome"] == "pass"


def configure(repro, monkeypatch, text):
    monkeypatch.setenv("UV_CONFIG_FILE", str(repro.folder / repro.script(text, "uv.toml")))


@pytest.fixture
def secure(repro, monkeypatch):
    """Starts an index over TLS, whose authority nobody trusts yet."""
    authority, started = trustme.CA(), []
    (repro.folder / "authorities").mkdir()
    authority.cert_pem.write_to_path("authorities/ca.pem")
    authority.issue_cert("user.test").private_key_and_cert_chain_pem.write_to_path("client.pem")
    for name in BUNDLES:
        monkeypatch.delenv(name, raising=False)

    def start(verify_mode=ssl.CERT_NONE):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.verify_mode = verify_mode
        authority.issue_cert("127.0.0.1").configure_cert(context)
        authority.configure_trust(context)
        started.append(index := served.Index(context))
        index.add("widget", "1.0")
        monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
        return index

    yield start
    started[0].close()


@pytest.mark.parametrize(
    ("variable", "value"),
    [("REQUESTS_CA_BUNDLE", "authorities/ca.pem"), ("SSL_CERT_DIR", "authorities"), ("UV_INSECURE_HOST", "127.0.0.1")],
)
def test_one_variable_is_enough_to_trust_an_index(repro, secure, monkeypatch, variable, value):
    with pytest.raises(HostFault, match=r"TLS with the index .* certificate verify failed"):
        fetch_page(Index(secure().url), "widget", retries=0)
    monkeypatch.setenv(variable, value)
    assert_installs(repro)


def test_a_client_certificate_and_an_insecure_host_from_uvs_file(repro, secure, monkeypatch):
    index = secure(ssl.CERT_REQUIRED)
    configure(repro, monkeypatch, f'allow-insecure-host = ["{index.url.split("/")[2]}"]')
    with pytest.raises(HostFault):
        fetch_page(Index(index.url), "widget", retries=0)
    monkeypatch.setenv("SSL_CLIENT_CERT", "client.pem")
    assert_installs(repro)


@pytest.mark.parametrize(
    ("allowed", "insecure"),
    [("a.test", True), ("https://a.test:8443", True), ("a.test:443", False), ("http://a.test", False), ("test", False)],
)
def test_only_the_host_that_is_named_goes_unverified(allowed, insecure):
    assert NetworkSettings(insecure_hosts=(allowed,)).is_insecure("https://a.test:8443/simple/") is insecure


def test_the_systems_authorities(repro, secure, monkeypatch):
    index = secure()
    # OpenSSL's own way to the system's store, which a test must not change.
    monkeypatch.setattr(
        ssl.SSLContext, "set_default_verify_paths", lambda context: context.load_verify_locations("authorities/ca.pem")
    )
    with pytest.raises(HostFault, match="certificate verify failed"):
        fetch_page(Index(index.url), "widget", retries=0)
    configure(repro, monkeypatch, "system-certs = true")
    assert fetch_page(Index(index.url), "widget").packages
    assert NetworkSettings.discover().uv_variables == {"UV_SYSTEM_CERTS": "1"}


def handed_to_docker():
    return [
        (index["username"], index["password"]) for index in install_settings(discover_indexes())["indexes"]["indexes"]
    ]


def test_a_login_that_uv_stored(repro, index, monkeypatch, tmp_path):
    index.add("widget", "1.0")
    index.credentials = "me:sesame"
    monkeypatch.setenv("UV_CREDENTIALS_DIR", str(tmp_path / "credentials"))
    subprocess.run([find_uv_bin(), "auth", "login", "-q", index.url, "-u", "me", "--password", "sesame"], check=True)
    assert_installs(repro)
    assert handed_to_docker() == [("me", "sesame")]


@pytest.mark.parametrize("named", [True, False])
def test_a_login_from_a_keyring_that_needs_the_users_variables(repro, index, monkeypatch, named):
    index.add("widget", "1.0")
    index.credentials = "me:sesame"
    host = index.url.split("/")[2]
    answers = f'"get {host} me") echo $VAULT;; "get {host} --mode creds") echo me; echo $VAULT;; *) exit 1;;'
    (repro.folder / repro.script(f'#!/bin/sh\ncase "$*" in {answers} esac\n', "bin/keyring")).chmod(0o755)
    monkeypatch.setenv("PATH", f"{repro.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("VAULT", "sesame")
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    entry = f'url = "{index.url.replace("//", "//me@")}"' if named else f'url = "{index.url}"\nauthenticate = "always"'
    configure(repro, monkeypatch, f"[[index]]\n{entry}\ndefault = true")
    with pytest.raises(HostFault, match="refuses access"):
        fetch_page(discover_indexes().indexes[0], "widget")
    configure(repro, monkeypatch, f'keyring-provider = "subprocess"\n[[index]]\n{entry}\ndefault = true')
    assert_installs(repro)
    assert handed_to_docker() == [("me", "sesame")]


def test_an_index_may_answer_403_for_what_it_lacks(repro, index, monkeypatch):
    index.add("widget", "1.0")
    index.add("widget", "2.0", requires=["absent"])
    first = served.Index()
    first.status = 403
    try:
        configure(repro, monkeypatch, f'[[index]]\nurl = "{first.url}"')
        assert "refuses access" in repro("run", repro.script("pass"), "--with", "widget", status=4).stderr
        configure(repro, monkeypatch, f'[[index]]\nurl = "{first.url}"\nignore-error-codes = [403]')
        assert_installs(repro)
        unmet = repro("run", repro.script("pass"), "--with", "widget==2.0", "--json", status=None)
        assert unmet.result["outcome"] == "unavailable"
    finally:
        first.close()


@pytest.mark.parametrize(
    ("host", "ignored", "lacks"),
    [("builds.pytorch.org", None, True), ("builds.pytorch.org", (), False), ("pytorch.org.test", None, False)],
)
def test_pytorchs_index_needs_no_such_setting(host, ignored, lacks):
    assert Index(f"https://{host}/cpu/", ignored_statuses=ignored).lacks_package(403) is lacks
