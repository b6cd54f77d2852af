/** A client of Arduo's RegressionService. Offsets count UTF-16 units, so `text.slice(start, end)` works. */

import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { CheckRequest } from "./generated/arduo_api/v1/CheckRequest";
import type { CheckResponse__Output as CheckResponse } from "./generated/arduo_api/v1/CheckResponse";
import type { CompareResponse__Output as Comparison } from "./generated/arduo_api/v1/CompareResponse";
import type { RankResponse__Output as Ranking } from "./generated/arduo_api/v1/RankResponse";
import type { RegressionServiceClient } from "./generated/arduo_api/v1/RegressionService";
import type { ScoreInput } from "./generated/arduo_api/v1/ScoreInput";
import type { ScoreRequest } from "./generated/arduo_api/v1/ScoreRequest";
import type { ScoreResponse__Output as ScoreResponse } from "./generated/arduo_api/v1/ScoreResponse";
import type { Target } from "./generated/arduo_api/v1/Target";
import type { ProtoGrpcType } from "./generated/regression";

export type { Comparison, Ranking, ScoreInput, Target };
export type Scores = Pick<ScoreResponse, "header" | "words" | "sentences" | "documents" | "findings">;
export type Checked = Pick<CheckResponse, "findings" | "documents">;
export type CheckOptions = Omit<CheckRequest, "inputs" | "offsetUnit">;
export type Options = Omit<ScoreRequest, "inputs" | "offsetUnit">;

export interface Connection {
  /** By default plain text, which is for loopback. For TLS, `grpc.credentials.createSsl(...)`. */
  credentials?: grpc.ChannelCredentials;
  token?: string;
  /** Allows plain text beyond loopback. */
  insecure?: boolean;
  /** For each call. Default 60,000. */
  timeoutMs?: number;
}

const LOOPBACK = /^((localhost|127(\.\d+){3}|\[::1\]):\d+$|unix:)/;
const RETRY_PAUSES_MS = [100, 200, 400];
const RETRIED = [grpc.status.UNAVAILABLE, grpc.status.RESOURCE_EXHAUSTED];
/** A call that fails later than this may have cost its server much, and is not sent again. */
const RETRY_WITHIN_MS = 2000;

const contracts = grpc.loadPackageDefinition(
  loadSync("arduo_api/v1/regression.proto", {
    includeDirs: [path.join(__dirname, "..", "proto")],
    longs: Number,
    enums: String,
    defaults: true,
    oneofs: true,
  }),
) as unknown as ProtoGrpcType;

/** A call that fails rejects with a `grpc.ServiceError`. A row that fails has its own `error`. */
export class Arduo {
  readonly #stub: RegressionServiceClient;
  readonly #metadata = new grpc.Metadata();
  readonly #timeoutMs: number;

  constructor(address: string, { credentials, token, insecure, timeoutMs = 60_000 }: Connection = {}) {
    if (!credentials && !insecure && !LOOPBACK.test(address)) {
      throw new Error(`text would go to ${address} unencrypted; give credentials, or insecure: true`);
    }
    if (token) this.#metadata.set("authorization", `Bearer ${token}`);
    this.#timeoutMs = timeoutMs;
    this.#stub = new contracts.arduo_api.v1.RegressionService(
      address,
      credentials ?? grpc.credentials.createInsecure(),
      {
        "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
        "grpc.service_config_disable_resolution": 1,
        "grpc.enable_http_proxy": 0,
      },
    );
  }

  /** A row's `input` is the index of its text. */
  async score(texts: string | (string | ScoreInput)[], options: Options = {}): Promise<Scores> {
    const request = { ...utf16(options), inputs: [texts].flat().map(input) };
    return this.#retrying(async (deadline) => {
      const scores: Scores = { header: null, words: [], sentences: [], documents: [], findings: [] };
      const replies: AsyncIterable<ScoreResponse> = this.#stub.score(request, this.#metadata, deadline);
      for await (const reply of replies) {
        scores.header ??= reply.header;
        scores.words.push(...reply.words);
        scores.sentences.push(...reply.sentences);
        scores.documents.push(...reply.documents);
        scores.findings.push(...reply.findings);
      }
      return scores;
    });
  }

  /** What is hard for a reader. Each of `documents` has its verdict. */
  async check(texts: string | (string | ScoreInput)[], options: CheckOptions = {}): Promise<Checked> {
    const request = { ...utf16(options), inputs: [texts].flat().map(input) };
    return this.#retrying(async (deadline) => {
      const checked: Checked = { findings: [], documents: [] };
      const replies: AsyncIterable<CheckResponse> = this.#stub.check(request, this.#metadata, deadline);
      for await (const reply of replies) {
        checked.findings.push(...reply.findings);
        checked.documents.push(...reply.documents);
      }
      return checked;
    });
  }

  compare(before: string, after: string, options: Options = {}): Promise<Comparison> {
    const request = { before: [input(before)], after: [input(after)], options };
    return this.#retrying((deadline) => answer((done) => this.#stub.compare(request, this.#metadata, deadline, done)));
  }

  rank(text: string, target: string | Target, candidates: string[], options: Options = {}): Promise<Ranking> {
    const place = typeof target === "string" ? { text: target } : target;
    const request = { text: wellFormed(text), target: place, candidates, options: utf16(options) };
    return this.#retrying((deadline) => answer((done) => this.#stub.rank(request, this.#metadata, deadline, done)));
  }

  close(): void {
    this.#stub.close();
  }

  async #retrying<Reply>(attempt: (deadline: grpc.CallOptions) => Promise<Reply>): Promise<Reply> {
    const deadline = { deadline: Date.now() + this.#timeoutMs };
    for (const pause of RETRY_PAUSES_MS) {
      const started = Date.now();
      try {
        return await attempt(deadline);
      } catch (error) {
        const passing = RETRIED.includes((error as grpc.ServiceError).code);
        if (!passing || Date.now() - started > RETRY_WITHIN_MS) throw error;
      }
      await sleep(pause * (0.8 + 0.4 * Math.random()));
    }
    return attempt(deadline);
  }
}

/** One score of a row, or undefined if the row failed. */
export function valueOf(row: Scores["words" | "sentences" | "documents"][number], label: string) {
  return row.scores.find((score) => score.label === label)?.value;
}

function utf16(options: Options): ScoreRequest {
  return { ...options, offsetUnit: "OFFSET_UNIT_UTF16" };
}

function input(given: string | ScoreInput): ScoreInput {
  const own = typeof given === "string" ? { text: given } : given;
  return own.text === undefined ? own : { ...own, text: wellFormed(own.text) };
}

/** Half a surrogate pair cannot travel. Its stand-in has the same length, so offsets still hold. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}

function answer<Reply>(call: (done: grpc.requestCallback<Reply>) => void): Promise<Reply> {
  return new Promise((resolve, reject) => call((error, reply) => (error ? reject(error) : resolve(reply!))));
}
