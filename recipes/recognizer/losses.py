"""The recognizer's losses: CTC on each head, the decoders, the cues, and distillation."""

import torch
from torch import Tensor
from torch.nn import functional

from inkread.frames import HANZI, HEIGHT, SIDEWAYS, STRIDE, UPSIDE_DOWN
from inkread.training.models.scatter import Scatter
from inkread.training.models.trunk import join

DECODER_STEPS = 26  # the selective decoders learn lines shorter than this
DECODER_WIDTH = 320
WEIGHTS = {
    "visual": 0.1,
    "context": 1.0,
    "decoder0": 0.3,
    "decoder1": 0.6,
    "cues": 0.3,
    "skim": 0.4,
    "distil": 0.6,
    "skim_cues": 0.3,
    "centre": 0.02,
    "focus0": 0.01,
    "focus1": 0.01,
}


def label_scores(scores: Tensor, batch: dict[str, Tensor]) -> Tensor:
    """Log-probabilities of the blank and of each label character: CTC needs no other class."""
    wanted = torch.cat([batch["classes"], batch["others"]], 1)[:, None].expand(
        -1, scores.shape[1], -1
    )
    own, other = scores.gather(2, wanted).chunk(2, 2)
    return torch.where(batch["others"][:, None] > 0, torch.logaddexp(own, other), own)


def ctc_loss(scores: Tensor, slots: Tensor, lengths: Tensor) -> Tensor:
    """Per-line CTC loss. PyTorch's gradient assumes a full softmax; `mass` undoes that."""
    frames = torch.full_like(lengths, scores.shape[1])
    mass = scores.exp().sum((1, 2))
    return (
        functional.ctc_loss(scores.transpose(0, 1), slots, frames, lengths, reduction="none")
        - mass
        + mass.detach()
    )


def centre_loss(scores: Tensor, centres: Tensor) -> Tensor:
    """Asks for each character near its centre. `scores` is (batch, frame, character)."""
    before = (centres / STRIDE - 0.5).floor().long().clamp(0, scores.shape[1] - 2)[:, None]
    either = torch.logaddexp(scores.gather(1, before), scores.gather(1, before + 1))[:, 0]
    return -(either.clamp(max=0) * (centres >= 0)).sum(1)


def cue_loss(cues: Tensor, hanzi: Tensor, batch: dict[str, Tensor]) -> Tensor:
    """`hanzi` (batch, frame) is the probability that the classifier gives to all hanzi together."""
    width, _, flipped, *_, sideways = batch["facts"].T
    columns = (width / STRIDE).ceil()[:, None]
    inside = torch.arange(cues.shape[1], device=cues.device) < columns
    means = (cues.float() * inside[..., None]).sum(1) / columns
    entropy = functional.binary_cross_entropy_with_logits
    drawn = len(batch["masks"])  # real crops do not say whether they are columns
    upright = 1 - flipped[:drawn]
    return (
        entropy(means[:, UPSIDE_DOWN], flipped)
        + 0.5 * entropy(means[:drawn, SIDEWAYS], sideways[:drawn], upright)
        + entropy(cues[..., HANZI].float(), hanzi)
    )


def forward(model: Scatter, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """The CTC heads' label scores, and every other loss. Never waits for the device."""
    images = batch["images"]
    _, length, flipped, _, _, exact, _ = batch["facts"].T
    upright = 1 - flipped
    characters = (length * upright).sum().clamp(min=1)
    word = images.shape[2] != HEIGHT
    half = torch.autocast("cuda", torch.bfloat16, enabled=images.is_cuda)
    with half:
        lines = model.rectifier(images) if word else images
        visual, contexts, embeddings, cues = model.trunk(lines)
        heads = {
            "visual": model.classifier(model.visual_ctc(visual)),
            "context": model.classifier(embeddings),
        }
        if not word:  # the skimmer adapts to the classifier, not the classifier to it
            skimmed = model.skimmer(lines)
            heads["skim"] = functional.linear(
                skimmed.embeddings, model.classifier.weight.detach(), model.classifier.bias.detach()
            )
    heads = {name: logits.log_softmax(-1, dtype=torch.float32) for name, logits in heads.items()}
    terms = {name: label_scores(scores, batch) for name, scores in heads.items()}
    taught = heads["context"].detach().exp()
    hanzi = (taught @ batch["hanzi"]).clamp(0, 1)
    terms["cues"] = cue_loss(cues, hanzi, batch)
    if not word:
        placement = sum(centre_loss(terms[name][..., 1:], batch["centres"]) for name in heads)
        terms["centre"] = (placement * upright).sum() / characters
        terms["skim_cues"] = cue_loss(skimmed.cues, hanzi, batch)
        terms["distil"] = -((taught * heads["skim"]).sum((1, 2)) * upright).sum() / characters
    if images.shape[3] > DECODER_WIDTH:
        return terms
    targets = functional.pad(batch["classes"], (0, 1))[:, : DECODER_STEPS + 1]
    steps = torch.arange(targets.shape[1] - 1, device=images.device)
    counted = (steps <= length[:, None]) * (upright * exact)[:, None]
    for depth, (decoder, context) in enumerate(zip(model.decoders, contexts, strict=False)):
        if depth < len(contexts) - 1 and images.shape[3] == DECODER_WIDTH:
            continue  # intermediate supervision on short lines only: the loop is costly
        with half:
            outputs, attention = decoder(join(visual, context), model.embed(targets[:, :-1]))
            logits = model.classifier(outputs)
        wrong = -logits.log_softmax(-1).gather(2, targets[:, 1:, None])[..., 0].float()
        terms[f"decoder{depth}"] = (wrong * counted).sum() / counted.sum().clamp(min=1)
        if not word:
            centres = batch["centres"][:, :DECODER_STEPS]
            focus = (attention[:, : centres.shape[1]].float() + 1e-6).log().transpose(1, 2)
            terms[f"focus{depth}"] = (centre_loss(focus, centres) * upright).sum() / characters
    return terms


def with_ctc(
    terms: dict[str, Tensor], batch: dict[str, Tensor], lengths: Tensor
) -> dict[str, Tensor]:
    length, upright = batch["facts"][:, 1], 1 - batch["facts"][:, 2]
    names = [name for name in ("visual", "context", "skim") if name in terms]
    scores = torch.cat([terms[name] for name in names])
    losses = ctc_loss(scores, batch["slots"].repeat(len(names), 1), lengths.repeat(len(names)))
    by_head = dict(
        zip(names, losses.view(len(names), -1) * upright / (length * upright).sum(), strict=False)
    )
    real = slice(len(batch["masks"]), None)
    on_real = by_head["context"][real].sum().detach() * length.sum() / length[real].sum()
    return terms | {name: loss.sum() for name, loss in by_head.items()} | {"real": on_real}
