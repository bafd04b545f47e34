"""Ports and addresses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv4Network

from skillward.rules.magic_constant import wording
from skillward.rules.magic_constant.mention import Mention
from skillward.rules.magic_constant.page import Page, Place, Shape, pattern
from skillward.rules.magic_constant.wording import Words, is_stand_in
from skillward.rules.prose import names

# A port that is a product's own default has a named source, once the skill names the product.
_DEFAULT_PORTS = {
    "1080": "socks", "1234": "studio", "1313": "hugo", "1433": "sql", "1521": "oracle",
    "1883": "mqtt mosquitto", "2049": "nfs", "2181": "zookeeper", "2375": "docker",
    "2376": "docker", "2379": "etcd", "2746": "argo", "3100": "loki", "3128": "squid",
    "3000": "next.js nextjs express rails grafana react nuxt bun gitea remix docusaurus",
    "3306": "mysql mariadb", "3389": "rdp desktop", "4000": "jekyll phoenix litellm hexo",
    "4040": "ngrok spark", "4173": "vite", "4200": "angular prefect", "4222": "nats",
    "4280": "swa", "4317": "otlp otel telemetry", "4318": "otlp otel telemetry", "4321": "astro",
    "4444": "selenium", "4566": "localstack", "5000": "flask mlflow registry asp.net",
    "5173": "vite", "5353": "mdns", "5432": "postgres psql pg_", "5601": "kibana",
    "5672": "rabbit amqp", "5678": "debugpy n8n", "5900": "vnc", "6006": "tensorboard storybook",
    "6333": "qdrant", "6334": "qdrant", "6379": "redis valkey", "6432": "pgbouncer",
    "6443": "kube k3s", "7474": "neo4j", "7687": "neo4j", "7860": "gradio diffusion",
    "8000": "django uvicorn fastapi vllm http.server mkdocs chroma laravel",
    "8080": "tomcat spring jenkins llama.cpp llama-server keycloak airflow searx",
    "8086": "influx", "8123": "assistant clickhouse", "8188": "comfy", "8200": "vault",
    "8500": "consul", "8501": "streamlit", "8642": "hermes", "8787": "wrangler rstudio",
    "8888": "jupyter", "9000": "minio sonar portainer php-fpm", "9090": "prometheus",
    "9092": "kafka", "9093": "alertmanager", "9100": "exporter", "9119": "hermes",
    "9200": "elastic opensearch", "9222": "chrom cdp devtools", "9229": "node",
    "9443": "portainer", "11211": "memcache", "11434": "ollama", "15672": "rabbit",
    "16686": "jaeger", "19530": "milvus", "25565": "minecraft", "27017": "mongo",
    "1025": "mailhog mailpit", "1194": "openvpn", "1337": "strapi", "1880": "node-red",
    "1935": "rtmp", "2019": "caddy", "2368": "ghost", "3001": "kuma", "4646": "nomad",
    "5005": "jdwp rasa", "5037": "adb", "5044": "logstash", "5060": "sip", "5555": "adb flower",
    "5984": "couch", "6060": "pprof", "7233": "temporal", "7700": "meili", "7878": "radarr",
    "8025": "mailhog mailpit", "8006": "proxmox", "8081": "metro nexus", "8096": "jellyfin",
    "8125": "statsd", "8265": "ray", "8384": "syncthing", "8545": "anvil hardhat geth",
    "8554": "rtsp", "8883": "mqtt", "8983": "solr", "8989": "sonarr", "9001": "minio supervisor",
    "9003": "xdebug", "9042": "cassandra", "9050": "tor", "9091": "transmission pushgateway",
    "9411": "zipkin", "9418": "git", "10250": "kubelet", "19999": "netdata", "26257": "cockroach",
    "30000": "nodeport",
    "32400": "plex", "32768": "ephemeral", "49152": "ephemeral dynamic", "54321": "supabase",
    "50051": "grpc", "51820": "wireguard",
}  # fmt: skip
_SAMPLE_PORTS = names("3000 3001 4000 5000 8000 8001 8080 8081 8443 8888 9000")
_LAST_ASSIGNED_PORT = 1023

_NUMBER = r"(\d{4,5})\b (?![.-]\d)"
_PORT_AFTER_COLON = (
    re.compile(r":\d{4}"),
    pattern(rf"""
        : (?: (?<=localhost:) | (?<=127\.0\.0\.1:) | (?<=0\.0\.0\.0:) | (?<=\[::1\]:)
            | (?<=\.docker\.internal:) | (?<=-i:) | (?<=-i\s:) | (?<=[i\s](?:tcp|TCP):)
            | (?<=on\s:) | (?<=on\s`:) | (?<=grep\s:) ) {_NUMBER}
    """),
)
_PORT_BY_NAME = (
    re.compile(r"port(?<![a-z]port)[^\n]{0,30}\d{4}"),
    pattern(rf"""
        (?:port|Port|PORT) (?<![A-Za-z]{{5}}) s?
        (?:\s(?:number|is|are|always|to|should|must|be)){{0,3}}
        [\s=:`*"']{{1,5}} {_NUMBER}
    """),
)
_PORT_IN_OTHER_WORDS = Shape(
    "端口|监听|跑在|运行在|:0000|0 on localhost| on 0000| on `0000|-p 0000",
    rf"""
      端口 [^\x00-\x7f]{{0,5}} [\s:`*]{{0,4}} {_NUMBER} | \b(\d{{4,5}}) [`*\s]{{0,3}} 端口
    | (?: \b(?:listens?|listening|runs?|running|served?|serves|lives?|is|are)\son\s
        | (?:监听在?|跑在|运行在)\s? ) `? {_NUMBER}
      (?!\s(?!and|for|by|in|so|with|unless|on)[a-z])             # not "runs on 5000 rows"
    | \b(?:https?|wss?)://(?!host|server|my|your|localhost)[a-z]{{3,20}}: {_NUMBER}
      (?=[/`]|\.?$|\.\s)
    | \b(\d{{4,5}}) `? \son\slocalhost
    | \b(?:ssh|psql|redis-cli)\s[^\n|;]{{0,60}}?-p\s? {_NUMBER}
    """,
)
# A skill that starts a server on a port may go on to use that port.
_SETS_PORT = pattern(
    r"""
    (?: --?(?:[a-z-]{0,20}-)?(?:port|listen|bind|inspect|publish|addr)[=\s]\S{0,16}
      | [\s`]-[plLRbD]\s?\S{0,16}
      | http\.server\s | runserver\s\S{0,16} | listen[\s(] | expose\s | port-forward\s.{0,60}
      | \bport=(?=\d+\s+[a-z.]) | (?:run|serve|server)\(.{0,60} | http\s | -S\s\S{0,16} ) $
    """,
    re.IGNORECASE,
)
_CLIENT = pattern(r"\b(?:psql|pg_\w+|mysql\w*|redis-cli|mongosh|ssh|scp|sftp|nc)\s(?!.*-[LRD])")
_PROXY = pattern(r"(?:proxy|代理) [^\n]{0,20} (?:127\.0\.0\.1|localhost):$", re.IGNORECASE)


def ports(page: Page) -> Iterator[Place]:
    yield from page.anywhere(*_PORT_AFTER_COLON)
    yield from page.anywhere(*_PORT_BY_NAME)
    yield from page.in_steps(_PORT_IN_OTHER_WORDS)
    yield from page.labelled("port", r"\d{4,5}")


def is_local_port(mention: Mention) -> bool:
    port, page = mention.value, mention.page
    if not _LAST_ASSIGNED_PORT < int(port) < 2**16:
        return False
    is_sample = port in _SAMPLE_PORTS or port == "5173"
    if is_sample and not mention.in_code and wording.UNIVERSAL(mention.said):
        return not any(map(_sets_port, mention.repeats()))
    could_be_sample = is_sample or port in _DEFAULT_PORTS or mention.in_source
    could_be_sample |= mention.in_code and mention.before.endswith("port ")  # a message's text
    is_proxy = _PROXY.search(mention.before[-60:])
    if page.is_long and not is_proxy and (could_be_sample or page.documents_a_product):
        return False
    is_default = page.says(_DEFAULT_PORTS.get(port, "").split())
    return not is_default and not any(map(_sets_port, mention.repeats()))


def _sets_port(mention: Mention) -> bool:
    before = mention.before[-90:]
    starts_a_command = before.endswith("PORT=") and re.match(r"\s+[a-z.]", mention.after)
    return bool(starts_a_command or _SETS_PORT.search(before)) and not _CLIENT.search(before)


_PRIVATE_DOMAINS = r"\.(?:local|lan|internal|corp|intranet|home|ts\.net)"
_ADDRESS = (
    re.compile(
        rf"\.(?:\d{{1,3}}\.\d{{1,3}}\.(?<!127\.0\.0\.)(?<!\b0\.0\.0\.)\d|{_PRIVATE_DOMAINS[2:]}\b)"
    ),
    pattern(rf"""
        (?<![\w.-]) (\d{{1,3}}(?:\.\d{{1,3}}){{3}}) (?![\w-]|\.\d|/\d{{1,2}}\b)
      | (?: :// | \w@ | \b(?:at|on|to|is|host|ssh|ping)\s`? | -h\s | [^\x00-\x7f]\s?`? )
        ( [a-z][\w.-]{{0,60}} {_PRIVATE_DOMAINS} (?:\.[a-z]{{2,20}}){{0,2}} ) (?![\w(])
    """),
)
_HOST_NAME = Shape(
    "ssh |host `|server `",
    r"""
    (?:^|[`$|;&]) [ ]{0,8} ssh\s (?:-[ipoJ]\s\S{1,80}\s|-[tTAvqN]{1,3}\s){0,4} (?:[\w$]{1,30}@)?
        ([a-z]\w{0,30}(?:-\w{1,30}){1,4} | [a-z]{2,20}\d{1,3}) (?![\w.@-])
    | (?:host|server)\s` ([a-z][a-z-]{1,40}\d{1,3}) `
    """,
    re.MULTILINE,
)
_SAME_EVERYWHERE = names("""
    8.8.8.8 8.8.4.4 1.1.1.1 1.0.0.1 9.9.9.9 208.67.222.222 114.114.114.114 223.5.5.5 223.6.6.6
    119.29.29.29 1.2.3.4 10.0.2.2 172.17.0.1 host.docker.internal gateway.docker.internal
    metadata.google.internal
""")
_FOR_DOCUMENTS = [IPv4Network(net) for net in ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24")]
_CONNECTS = pattern(r"\b(?:ssh|scp|rsync|ping|curl|https?|wss?|[Cc]onnect|[Aa]lways)\b|连接|访问")
_NETWORK_TALK = wording.Phrases("""
    ip, address, host, server, ssh, scp, rsync, ping, curl, http, https, connect, gateway, proxy,
    地址, 服务器, 主机, 连接
""")


def addresses(page: Page) -> Iterator[Place]:
    yield from page.anywhere(*_ADDRESS)
    yield from page.in_steps(_HOST_NAME)
    yield from page.labelled("host", r"[a-z][a-z-]+\d{1,3}")


def is_local_address(mention: Mention) -> bool:
    value = mention.value
    if value in _SAME_EVERYWHERE or (mention.in_source and mention.in_sample):
        return False
    if not value[0].isdigit():
        is_file = value.startswith(("env.", "settings.", "config.")) or "cluster.local" in value
        return not is_file and not is_stand_in(value)
    try:
        address = IPv4Address(value)
    except ValueError:
        return False
    if address.is_loopback or address.is_link_local or address.is_multicast or address.is_reserved:
        return False
    if value.endswith(".0") or any(address in network for network in _FOR_DOCUMENTS):
        return False
    # Four numbers with dots are also a version, or a section of a standard.
    is_version = re.search(r"(?i)(?:version|section|版本|==)\W{0,3}$", mention.before[-12:])
    if mention.page.is_long and not _CONNECTS.search(mention.before):
        return False
    is_small = max(address.packed) < 32 and not address.is_private
    return not is_version and (
        not address.is_global or (not is_small and _NETWORK_TALK(Words(mention.sentence)))
    )
