const vscode = require("vscode");

exports.activate = () =>
  vscode.lm.registerLanguageModelChatProvider("lender", {
    provideLanguageModelChatInformation: () =>
      ["lent-large", "lent-mini"].map((family) => ({
        id: family,
        name: family,
        family,
        version: "1",
        maxInputTokens: 8000,
        maxOutputTokens: 4000,
        capabilities: {},
      })),

    async provideLanguageModelChatResponse(model, turns, { modelOptions }, progress) {
      const messages = turns.map(({ role, content }) => ({
        role: role === vscode.LanguageModelChatMessageRole.User ? "user" : "assistant",
        content: content.map((part) => part.value).join(""),
      }));
      const body = JSON.stringify({ model: model.id, messages, ...modelOptions });
      const answer = await fetch(process.env.LENDER_URL, { method: "POST", body });
      if (!answer.ok) throw vscode.LanguageModelError.Blocked("The quota is used up.");
      const text = (await answer.json()).choices[0].message.content;
      for (const piece of text.match(/.{1,4}/gs)) progress.report(new vscode.LanguageModelTextPart(piece));
    },

    provideTokenCount: async (_, text) => Math.ceil(text.length / 4),
  });
