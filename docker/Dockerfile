# From the project's root:  docker build -f docker/Dockerfile -t spicesn .
ARG BASE=debian:trixie-slim
FROM ${BASE}

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates ngspice libngspice0 libgomp1 python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*

ENV PATH=/opt/venv/bin:$PATH
COPY requirements.txt /opt/spicesn/
RUN python3 -m venv /opt/venv && pip install --no-cache-dir -r /opt/spicesn/requirements.txt

RUN useradd --create-home --uid 1000 designer && install -d -o designer /work
COPY --chown=designer . /opt/spicesn
RUN pip install --no-cache-dir --no-deps --editable /opt/spicesn && chown -R designer /opt/spicesn

USER designer
WORKDIR /work
CMD ["spicesn", "run"]
