"""What the fast SCATTER minimizes: CTC on each head, the decoders, the cues and distillation."""

import torch
from torch import Tensor
from torch.nn import functional

from inkread.core.characters import is_hanzi
from inkread.models.frames import HANZI, HEIGHT, SIDEWAYS, STRIDE, UPSIDE_DOWN
from inkread.training.models import Scatter
from inkread.training.models.trunk import Encoding, join
from inkread.training.settings import Settings
from inkread.training.tasks import line_losses
from inkread.training.tasks.line_losses import label_scores, log_probabilities
from inkread.training.tasks.sampled_softmax import SampledClasses, contest
from inkread.training.tasks.task import Mean, Tensors

CTC_HEADS = "visual", "context", "skim"
DECODER_WIDTH = 320  # the decoders learn no wider lines


class FastObjective:
    """With a `teacher`, replayed lines teach the network to stay as the teacher is.

    Their labels then reach only the classifier, where they hold the new characters in check.
    Followed further, they would trade what the network knew for a laptop's few fonts and texts.
    """

    def __init__(
        self,
        network: Scatter,
        settings: Settings,
        teacher: Scatter | None,
        device: torch.device,
    ) -> None:
        self._network, self._weights = network, settings.loss
        self._contenders = settings.contenders
        self._teacher = teacher and teacher.requires_grad_(False).eval().to(device)
        hanzi = [False, *map(is_hanzi, network.config.alphabet)]
        self._hanzi = torch.tensor(hanzi, dtype=torch.float32, device=device)

    def forward(self, batch: Tensors) -> Tensors:
        """The CTC heads' label scores, and the sum of every other loss."""
        network, upright = self._network, 1 - batch["flipped"]
        word = batch["images"].shape[2] != HEIGHT
        lines = network.rectifier(batch["images"]) if word else batch["images"]
        encodings = {"trunk": (encoding := network.trunk(lines))}
        if network.skimmer and not word:
            encodings["skimmer"] = network.skimmer(lines)
        embeddings = [each.embeddings for each in encodings.values()]
        among = contest(network.classifier, embeddings, batch, self._contenders)
        logits = {"context": among.logits(self._learning(encoding.embeddings, batch))}
        if self._weights["visual"]:
            visual = self._learning(network.visual_ctc(encoding.visual), batch)
            logits["visual"] = among.logits(visual)
        if "skimmer" in encodings:  # it adapts to the classifier, not the classifier to it
            skimmed = self._learning(encodings["skimmer"].embeddings, batch)
            logits["skim"] = functional.linear(skimmed, among.rows.detach(), among.bias.detach())
        heads = {name: log_probabilities(each) for name, each in logits.items()}
        terms = {name: label_scores(each, among.batch) for name, each in heads.items()}
        taught = heads["context"].detach().exp()
        hanzi = (taught @ self._hanzi[among.classes]).float().clamp(0, 1)
        cues = (self._learning(each.cues, batch) for each in encodings.values())
        terms["cues"] = _sum([_cue_loss(each, hanzi, batch) for each in cues])
        if not word:
            placed = [_centre_loss(terms[name][..., 1:], batch["centres"]) for name in heads]
            terms["centre"] = _sum([each * upright for each in placed])
        if "skim" in heads and self._weights["distil"]:
            terms["distil"] = -((taught * heads["skim"]).sum((1, 2)) * upright).sum()
        decoded = None
        if lines.shape[3] <= DECODER_WIDTH:
            decoded, spelling = self._decode(encoding, batch, among, word)
            terms |= spelling
        if self._teacher and len(batch["masks"]):
            terms["keep"] = _drift(self._teacher, lines, encodings, decoded, batch)
        return terms

    def losses(self, outputs: Tensors, batch: Tensors) -> dict[str, Mean]:
        upright = 1 - batch["flipped"]
        heads = [name for name in CTC_HEADS if name in outputs]
        by_head = (line_losses.ctc([outputs[name] for name in heads], batch) * upright).sum(1)
        spelled = _spelled(batch)[2].sum()
        counts = {
            "cues": torch.ones_like(upright).sum(),
            "keep": batch["replayed"].sum(),
            "intermediate": spelled,
            "decoder": spelled,
        }
        characters = (batch["length"] * upright).sum()
        totals = outputs | dict(zip(heads, by_head, strict=True))
        return {name: Mean(total, counts.get(name, characters)) for name, total in totals.items()}

    def _learning(self, values: Tensor, batch: Tensors) -> Tensor:
        """The same values; a gradient passes only for the lines that the teacher does not hold."""
        if not self._teacher:
            return values
        return torch.where(batch["replayed"][:, None, None] > 0, values.detach(), values)

    def _decode(
        self, encoding: Encoding, batch: Tensors, among: SampledClasses, word: bool
    ) -> tuple[Tensor, Tensors]:
        """The last decoder's outputs, and the losses of all."""
        network, (previous, _, counted) = self._network, _spelled(batch)
        wanted = line_losses.spelling_steps(among.batch)[1]
        blocks = list(zip(network.decoders, encoding.contexts, strict=True))
        # Intermediate supervision is for short lines only: the loop is costly.
        every = self._weights["intermediate"] and batch["images"].shape[3] < DECODER_WIDTH
        wrong, unfocused = [], []
        for decoder, context in blocks if every else blocks[-1:]:
            outputs, attention = decoder(join(encoding.visual, context), network.embed(previous))
            logits = among.logits(self._learning(outputs, batch))
            wrong.append(line_losses.negative_log_likelihood(logits, wanted, counted))
            if not word:
                centres = batch["centres"][:, : attention.shape[1]]
                focus = (attention[:, : centres.shape[1]].float() + 1e-6).log().transpose(1, 2)
                unfocused.append(_centre_loss(focus, centres) * (1 - batch["flipped"]))
        terms = {"decoder": wrong[-1:], "intermediate": wrong[:-1], "focus": unfocused}
        return outputs, {name: _sum(parts) for name, parts in terms.items() if parts}


def _sum(parts: list[Tensor]) -> Tensor:
    return torch.stack(parts).sum()


def _spelled(batch: Tensors) -> tuple[Tensor, Tensor, Tensor]:
    """A decoder learns only from upright lines whose case is known."""
    previous, wanted, counted = line_losses.spelling_steps(batch)
    return previous, wanted, counted * ((1 - batch["flipped"]) * batch["exact"])[:, None]


def _centre_loss(scores: Tensor, centres: Tensor) -> Tensor:
    """Asks for each character near its centre. `scores` is (line, frame, character)."""
    before = (centres / STRIDE - 0.5).floor().long().clamp(0, scores.shape[1] - 2)[:, None]
    either = torch.logaddexp(scores.gather(1, before), scores.gather(1, before + 1))[:, 0]
    return -(either.clamp(max=0) * (centres >= 0)).sum(1)


def _filled(frames: int, batch: Tensors) -> Tensor:
    """(line, frame): whether the line reaches the frame."""
    ends = (batch["width"] / STRIDE).ceil()[:, None]
    return (torch.arange(frames, device=ends.device) < ends).float()


def _cue_loss(cues: Tensor, hanzi: Tensor, batch: Tensors) -> Tensor:
    """`hanzi` (line, frame) is the probability that the classifier gives to all hanzi together."""
    cues, flipped = cues.float(), batch["flipped"]
    filled = _filled(cues.shape[1], batch)[..., None]
    means = (cues * filled).sum(1) / filled.sum(1)
    entropy = functional.binary_cross_entropy_with_logits
    drawn = slice(len(batch["masks"]))  # labelled crops do not say whether they are columns
    sideways = means[drawn, SIDEWAYS], batch["sideways"][drawn], 1 - flipped[drawn]
    return (
        entropy(means[:, UPSIDE_DOWN], flipped, reduction="sum")
        + 0.5 * entropy(*sideways, reduction="sum")
        + entropy(cues[..., HANZI], hanzi, reduction="sum") / cues.shape[1]
    )


def _drift(
    teacher: Scatter,
    lines: Tensor,
    encodings: dict[str, Encoding],
    decoded: Tensor | None,
    batch: Tensors,
) -> Tensor:
    """The squared distances from what the teacher makes of the replayed lines, over its size."""
    drawn = slice(len(batch["masks"]))

    def distance(new: Tensor, old: Tensor, counted: Tensor) -> Tensor:
        weights = (counted / counted.sum(1, keepdim=True) * batch["replayed"][:, None])[drawn]
        squared = (new[drawn].float() - old.float()).square().mean(2)
        return (squared * weights).sum() / old.float().square().mean()

    taught = {name: teacher.get_submodule(name)(lines[drawn].detach()) for name in encodings}
    filled, distances = _filled(taught["trunk"].visual.shape[1], batch), []
    for name, now in encodings.items():
        for part in "visual", "embeddings", "cues":
            distances.append(distance(getattr(now, part), getattr(taught[name], part), filled))
    if decoded is not None:
        previous, _, counted = line_losses.spelling_steps(batch)
        known = teacher.embed(previous[drawn].clamp(max=len(teacher.config.alphabet)))
        features = join(taught["trunk"].visual, taught["trunk"].contexts[-1])
        distances.append(distance(decoded, teacher.decoder(features, known)[0], counted))
    return _sum(distances)
