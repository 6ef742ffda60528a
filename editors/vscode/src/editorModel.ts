// The model `editor`: VS Code's language models, lent to the server.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError, type LanguageClient } from "vscode-languageclient/node";

const NOT_ALLOWED = 1;
const FINAL = ["NoPermissions", "Blocked", "NotFound"];

interface Chat {
  model: string;
  messages: { role: string; content: string }[];
  options: Record<string, unknown>;
}

/** The server keeps replies by this, so a new version of a model is another model. */
function idOf({ vendor, id, version }: vscode.LanguageModelChat): string {
  return `${vendor}/${id}@${version}`;
}

export async function announceModels(client: LanguageClient): Promise<void> {
  const models = (await vscode.lm.selectChatModels()).map((model) => ({ id: idOf(model), name: model.family }));
  if (client.isRunning()) await client.sendNotification("promptassay/editorModels", { models });
}

export async function chat({ model, messages, options }: Chat, cancellation: vscode.CancellationToken): Promise<object> {
  const found = (await vscode.lm.selectChatModels()).find((each) => idOf(each) === model);
  if (!found) return new ResponseError(NOT_ALLOWED, `${model} is no longer offered.`);
  const turns = messages.map(({ role, content }) =>
    vscode.LanguageModelChatMessage[role === "assistant" ? "Assistant" : "User"](content),
  );
  try {
    const justification = "To run and judge your prompts.";
    const response = await found.sendRequest(turns, { justification, modelOptions: options }, cancellation);
    let text = "";
    for await (const piece of response.text) text += piece;
    return { text, outputTokens: await found.countTokens(text, cancellation) };
  } catch (error) {
    const isFinal = error instanceof vscode.LanguageModelError && FINAL.includes(error.code);
    const message = error instanceof Error ? error.message : String(error);
    return new ResponseError(isFinal ? NOT_ALLOWED : LSPErrorCodes.RequestFailed, message);
  }
}
