"""Drives two servers with OpenAI's SDK: one that answers by itself, and one with an upstream."""

import sys

import openai

client = openai.OpenAI(base_url=sys.argv[1], api_key="any")
messages = [{"role": "user", "content": "My parcel"}]
print(*(model.id for model in client.models.list()))

raw = client.chat.completions.with_raw_response.create(model="tickets", messages=messages)
reply = raw.parse()
print(reply.choices[0].message.content, raw.headers["x-prompttune-stage"], str(reply.usage.total_tokens > 0).lower())

usage = {"include_usage": True}
with client.chat.completions.stream(model="tickets@1", messages=messages, stream_options=usage) as stream:
    reply = stream.get_final_completion()
print(reply.choices[0].message.content, str(reply.usage.total_tokens > 0).lower())

try:
    client.chat.completions.create(model="other", messages=messages)
except openai.NotFoundError as error:
    print(error.status_code, error.code)
try:
    client.chat.completions.create(model="tickets", messages=messages, n=2)
except openai.BadRequestError as error:
    print(error.status_code)

client = openai.OpenAI(base_url=sys.argv[2], api_key="any")
with client.chat.completions.stream(model="large", messages=messages, stream_options=usage) as stream:
    reply = stream.get_final_completion()
print(reply.choices[0].message.content, reply.usage.total_tokens)
