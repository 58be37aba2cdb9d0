// Drives two servers with OpenAI's SDK: one that answers by itself, and one with an upstream.
const OpenAI = require("openai");

async function main() {
  const client = new OpenAI({ baseURL: process.argv[2], apiKey: "any" });
  const messages = [{ role: "user", content: "My parcel" }];
  console.log((await client.models.list()).data.map((model) => model.id).join(" "));

  const { data, response } = await client.chat.completions.create({ model: "tickets", messages }).withResponse();
  console.log(data.choices[0].message.content, response.headers.get("x-prompttune-stage"), data.usage.total_tokens > 0);

  const streamed = (client, model) =>
    client.chat.completions.stream({ model, messages, stream_options: { include_usage: true } }).finalChatCompletion();
  let reply = await streamed(client, "tickets@1");
  console.log(reply.choices[0].message.content, reply.usage.total_tokens > 0);

  await client.chat.completions.create({ model: "other", messages }).catch((error) => console.log(error.status, error.code));
  await client.chat.completions.create({ model: "tickets", messages, n: 2 }).catch((error) => console.log(error.status));

  reply = await streamed(new OpenAI({ baseURL: process.argv[3], apiKey: "any" }), "large");
  console.log(reply.choices[0].message.content, reply.usage.total_tokens);
}

main();
