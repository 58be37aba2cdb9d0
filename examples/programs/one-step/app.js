// Answers a text with one request, made from a template. It knows nothing of prompttune.
// It needs the package ollama. MODEL names the model.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { Ollama } = require("ollama");

async function main() {
  const ticket = readFileSync(0, "utf8");
  const template = readFileSync(join(__dirname, "prompt.txt"), "utf8");
  const ollama = new Ollama({ host: process.env.OLLAMA_HOST }); // this client does not read the variable by itself
  const response = await ollama.chat({
    model: process.env.MODEL ?? "smollm2:360m",
    messages: [{ role: "user", content: template.replaceAll("{{ticket}}", () => ticket) }],
    options: { temperature: 0, num_predict: 32 },
  });
  console.log(response.message.content);
}

main();
