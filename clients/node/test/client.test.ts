/** Against the server at ARDUO_TEST_ADDRESS, which takes the token in ARDUO_TOKEN. */

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Server, ServerCredentials, status } from "@grpc/grpc-js";
import { Arduo, valueOf } from "../src";

const address = process.env.ARDUO_TEST_ADDRESS ?? "127.0.0.1:50051";
const token = process.env.ARDUO_TOKEN;
const arduo = new Arduo(address, { token });
after(() => arduo.close());

test("offsets index a JavaScript string", async () => {
  const text = "\u{1F989} naïve \ud83e owls ruminate";
  const { words } = await arduo.score(text, { levels: ["LEVEL_WORD"] });
  assert.deepEqual(
    words.map(({ span }) => text.slice(span!.start, span!.end)),
    ["naïve", "owls", "ruminate"],
  );
  assert.ok(valueOf(words[2], "complexity")! > valueOf(words[1], "complexity")!);
});

test("a failed row has an error and no score", async () => {
  const { sentences } = await arduo.score(["Owls hunt at dusk.", ""]);
  assert.ok(valueOf(sentences[0], "perceived")! >= 1);
  assert.equal(sentences[1].error?.reason, "EMPTY_TEXT");
  assert.equal(valueOf(sentences[1], "perceived"), undefined);
});

test("a long answer arrives whole", async () => {
  const { words } = await arduo.score("Owls hunt at dusk. ".repeat(3000), { levels: ["LEVEL_WORD"] });
  assert.equal(words.length, 12_000);
});

test("check, rank and compare", async () => {
  const text = "\u{1F989} We utilise it.";
  const { findings, documents } = await arduo.check(text, { reader: "B1" });
  assert.equal(text.slice(findings[0].span!.start, findings[0].span!.end), "utilise");
  assert.match(documents[0].verdict, /reader at B1/);
  assert.deepEqual((await arduo.score(text, { reader: "B1", findings: true })).findings, findings);

  const span = { start: 8, end: 15 };
  const ranking = await arduo.rank("\u{1F989} They utilise it.", { span }, ["requisition", "use"]);
  assert.equal(ranking.original?.word, "utilise");
  assert.equal(ranking.candidates[0].word, "use");
  const { changes } = await arduo.compare("They requisition it.", "They use it.");
  assert.ok(changes[0].after < changes[0].before);
});

test("a bad request rejects with its status", async () => {
  await assert.rejects(arduo.score("Run", { models: ["absent"] }), { code: status.NOT_FOUND });
});

test("a token is checked", { skip: !token }, async () => {
  const stranger = new Arduo(address, { token: "guess" });
  await assert.rejects(stranger.score("Run"), { code: status.UNAUTHENTICATED });
  stranger.close();
});

test("text does not leave loopback in the clear", () => {
  for (const far of ["arduo.invalid:50051", "localhost.invalid:1", "127.0.0.1:1.invalid:1"]) {
    assert.throws(() => new Arduo(far), /unencrypted; give credentials, or insecure: true/);
  }
});

test("a quick failure is tried again, and a late one is not", async () => {
  const server = new Server();
  const delays = [0, 2100, 0];
  const refuse = (_: unknown, done: (error: object) => void) =>
    setTimeout(() => done({ code: status.UNAVAILABLE }), delays.shift());
  const asIs = (bytes: Buffer) => bytes;
  server.register("/arduo_api.v1.RegressionService/Compare", refuse, asIs, asIs, "unary");
  const port = await new Promise((resolve) =>
    server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_, bound) => resolve(bound)),
  );
  const caller = new Arduo(`127.0.0.1:${port}`);
  await assert.rejects(caller.compare("Run", "Go"), { code: status.UNAVAILABLE });
  caller.close();
  server.forceShutdown();
  assert.deepEqual(delays, [0]);
});
