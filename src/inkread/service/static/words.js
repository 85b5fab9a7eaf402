// All that the page says, in English and in Chinese.

const WORDS = {
  otherLanguage: ["中文", "English"],
  another: ["New file", "新文件"],
  options: ["Options", "选项"],
  welcome: ["Read the text in an image or PDF", "识别图片或 PDF 中的文字"],
  ways: ["Drop a file here, or paste a screenshot", "把文件拖到这里，或直接粘贴截图"],
  choose: ["Choose a file", "选择文件"],
  kinds: ["Chinese and English · PDF, JPEG, PNG, HEIC and more", "中文和英文 · 支持 PDF、JPEG、PNG、HEIC 等"],
  privacy: ["Your file is read on this server, and is not kept.", "文件仅在本服务器上识别，不会保存。"],
  pages: ["Pages", "翻页"],
  page: ["Page", "页码"],
  previous: ["Previous page", "上一页"],
  next: ["Next page", "下一页"],
  picture: ["The page, with selectable text", "页面图像，可选择文字"],
  text: ["The text of the page", "本页文字"],
  smaller: ["Zoom out", "缩小"],
  larger: ["Zoom in", "放大"],
  stop: ["Stop", "停止"],
  copy: ["Copy text", "复制文字"],
  copyPage: ["Copy page", "复制本页"],
  copyAll: ["Copy all", "复制全部"],
  download: ["Download", "下载"],
  accurate: ["Look closer (slower)", "精细识别（较慢）"],
  force: ["Ignore the text that a PDF has already", "忽略 PDF 自带的文字"],
  highlight: ["In Word and Excel, highlight what may be wrong", "在 Word 和 Excel 中标出可能有误的文字"],
  onlyPages: ["Only these pages", "只识别这些页"],
  allow: ["Only these characters", "只识别这些字符"],
  done: ["Done", "完成"],
  cancel: ["Cancel", "取消"],
  proceed: ["Continue", "继续"],
  reading: ["Reading…", "正在识别…"],
  waiting: ["The server is busy. Waiting…", "服务器繁忙，正在等待…"],
  preparing: ["Preparing the download…", "正在生成文件…"],
  copied: ["Copied", "已复制"],
  blank: ["No text was found on this page", "本页未发现文字"],
  sure: ["No doubtful words", "没有存疑的文字"],
  doubt: ["1 doubtful spot is marked", "已标出 1 处存疑"],
  doubts: ["# doubtful spots are marked", "已标出 # 处存疑"],
  confidence: ["#% sure", "置信度 #%"],
  token: ["Enter this server’s token", "请输入本服务器的访问令牌"],
  tokenAgain: ["That token is wrong. Try again", "令牌不正确，请重新输入"],
  password: ["Enter the PDF’s password", "请输入 PDF 的密码"],
  passwordAgain: ["That password is wrong. Try again", "密码不正确，请重新输入"],
  signed: ["This PDF is signed. The searchable copy will not be", "此 PDF 带有签名，可搜索的副本将不含签名"],
  stopped: ["Stopped. Only the pages shown were read.", "已停止，只识别了已显示的页面。"],
  lost: ["The connection to the server was lost.", "与服务器的连接已中断。"],
  tooLarge: ["That did not work: #", "文件太大（#）"],
  unknownKind: ["This is not an image or PDF in a known format.", "这不是可识别的图片或 PDF 文件。"],
  damaged: ["That did not work: #", "文件已损坏或不完整（#）"],
  failed: ["That did not work: #", "无法处理此文件（#）"],
};

let chinese = (localStorage.language ?? navigator.language).startsWith("zh");

export const say = (word, detail) => WORDS[word][Number(chinese)].replace("#", () => detail);

// The element keeps the word, so that a change of language reaches it.
export function label(element, word, detail = "") {
  Object.assign(element.dataset, { word, detail });
  element.textContent = word && say(word, detail);
}

export function translate() {
  document.documentElement.lang = chinese ? "zh-CN" : "en";
  for (const each of document.querySelectorAll("[data-word]")) label(each, each.dataset.word, each.dataset.detail);
  for (const each of document.querySelectorAll("[data-en]")) each.textContent = each.dataset[chinese ? "zh" : "en"];
  for (const each of document.querySelectorAll("[data-label]")) each.ariaLabel = say(each.dataset.label);
}

export function switchLanguage() {
  chinese = !chinese;
  localStorage.language = chinese ? "zh" : "en";
  translate();
}
