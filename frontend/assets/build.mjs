// Builds everything in ../static/frontend. The result is committed, so that users need no Node.
import { build } from "esbuild";
import { copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";

const out = "../static/frontend";

async function buildIconSprite() {
  const names = (await readFile("icons.txt", "utf8")).split(/\s+/).filter(Boolean);
  const symbols = await Promise.all(
    names.map(async (name) => {
      const svg = await readFile(`node_modules/@tabler/icons/icons/outline/${name}.svg`, "utf8");
      const shapes = svg.match(/<path[^>]*>/g).join("");
      return `<symbol id="${name}" viewBox="0 0 24 24">${shapes}</symbol>`;
    }),
  );
  return `<svg xmlns="http://www.w3.org/2000/svg">\n${symbols.join("\n")}\n</svg>\n`;
}

async function collectLicences(inputs) {
  const packages = Object.keys(inputs).flatMap(
    (path) => path.match(/^node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? [],
  );
  const notices = [];
  for (const name of [...new Set(["@tabler/icons", ...packages])].sort()) {
    const folder = `node_modules/${name}`;
    const file = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
    const { license } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
    const text = file ? await readFile(`${folder}/${file}`, "utf8") : `${license} licence`;
    notices.push(`== ${name} ==\n\n${text.trim().replaceAll("\r", "")}\n`);
  }
  return notices.join("\n");
}

await rm(out, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: {
    theme: "src/theme.ts",
    pages: "src/pages.ts",
    graph: "src/graph/main.tsx",
    layout: "src/graph/layout/worker.ts",
  },
  define: { "process.env.NODE_ENV": '"production"' },
  outdir: out,
  bundle: true,
  minify: true,
  target: "es2022",
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  legalComments: "none",
  metafile: true,
  logOverride: { "direct-eval": "silent" },
});
await copyFile("logo.svg", `${out}/logo.svg`);
await writeFile(`${out}/icons.svg`, await buildIconSprite());
await writeFile(`${out}/licences.txt`, await collectLicences(metafile.inputs));
