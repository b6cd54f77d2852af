# One image for each service. From the repository's root:
#   docker build -f deploy/Dockerfile --target syntax -t arduo-syntax .
# Each starts on 0.0.0.0, and so refuses to run until it is given TLS, or --insecure.

FROM python:3.11-slim AS installed
WORKDIR /source
COPY pyproject.toml README.md LICENSE NOTICE ./
COPY proto proto
COPY services services
COPY clients/arduo clients/arduo
RUN python -m venv /opt/arduo && /opt/arduo/bin/pip install --no-cache-dir .

# A service reads no files of users, so it does without the readers' libraries.
FROM installed AS for-regression
RUN /opt/arduo/bin/pip uninstall -y pandas pyarrow openpyxl lxml pypdfium2 trafilatura turbohtml

FROM for-regression AS for-syntax
RUN /opt/arduo/bin/pip uninstall -y scikit-learn scipy skl2onnx onnx aiohttp orjson

FROM for-syntax AS for-embedding
RUN /opt/arduo/bin/pip uninstall -y wordfreq

# The CUDA libraries come from pip; the host needs only its driver. onnx builds a GPU's graphs.
FROM for-embedding AS for-cuda
RUN /opt/arduo/bin/pip uninstall -y onnxruntime && /opt/arduo/bin/pip install --no-cache-dir onnx "onnxruntime-gpu[cuda,cudnn]>=1.32"

FROM installed AS for-batch
RUN /opt/arduo/bin/pip install --no-cache-dir ".[cluster]" "ray[default]"

FROM python:3.11-slim AS runtime
RUN useradd --uid 10001 --create-home arduo && install -d -o arduo /models
ENV PATH=/opt/arduo/bin:$PATH ARDUO_HOME=/models
USER 10001

FROM runtime AS syntax
COPY --from=for-syntax /opt/arduo /opt/arduo
EXPOSE 50052
ENTRYPOINT ["arduo", "serve", "syntax", "--host", "0.0.0.0"]

FROM runtime AS embedding
COPY --from=for-embedding /opt/arduo /opt/arduo
EXPOSE 50053
ENTRYPOINT ["arduo", "serve", "embedding", "--host", "0.0.0.0"]

FROM runtime AS embedding-cuda
COPY --from=for-cuda /opt/arduo /opt/arduo
EXPOSE 50053
ENTRYPOINT ["arduo", "serve", "embedding", "--host", "0.0.0.0", "--device", "cuda"]

FROM runtime AS regression
COPY --from=for-regression /opt/arduo /opt/arduo
EXPOSE 50051 8080
ENTRYPOINT ["arduo", "serve", "regression", "--host", "0.0.0.0", "--http-port", "8080"]

# KubeRay's probes call wget, and it submits jobs to the dashboard, which ray[default] adds.
FROM runtime AS batch
USER root
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*
USER 10001
COPY --from=for-batch /opt/arduo /opt/arduo
# These keep Ray from asking the cloud's metadata service where it is, and from reporting its use.
RUN echo '{}' > "$HOME/ray_bootstrap_config.yaml"
ENV RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=""
