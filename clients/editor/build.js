// Bundles src/ into the Python package, under the licences of the packages that went into it.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const TARGET = "../arduo/editor/static/editor.js";

const { outputFiles, metafile } = await build({
  entryPoints: ["src/main.js"],
  bundle: true,
  minify: true,
  lineLimit: 500,
  format: "esm",
  target: "es2022",
  metafile: true,
  write: false,
});

const folders = Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const packagesByLicence = new Map();
for (const folder of [...new Set(folders)].sort()) {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const licence = readFileSync(`${folder}/LICENSE`, "utf8").trim();
  packagesByLicence.set(licence, [...(packagesByLicence.get(licence) ?? []), `${name} ${version}`]);
}
const notices = [...packagesByLicence].map(([licence, names]) => `== ${names.join(", ")} ==\n\n${licence}`);
const head = "Built by `make editor` from clients/editor/src. It includes these packages.";
writeFileSync(TARGET, `/*! ${[head, ...notices].join("\n\n")}\n*/\n${outputFiles[0].text}`);
