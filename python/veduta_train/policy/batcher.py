"""Requests that wait for the model at the same time share its passes."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from veduta_train.policy.conversation import Tokens
from veduta_train.policy.episodes import Action
from veduta_train.policy.models import Policy
from veduta_train.policy.sampling import sample

# Of a batch's prompts, padding included. A longer prompt goes by itself.
MOST_TOKENS = 16_384


@dataclass(eq=False)
class Order:
    prompt: Tokens
    seed: int
    temperature: float
    most: int
    reply: Future[Action] = field(default_factory=Future)


class Batcher:
    def __init__(self, policy: Policy) -> None:
        self.policy, self.worker = policy, ThreadPoolExecutor(1)
        self.waiting: list[Order] = []

    def next_batch(self) -> list[Order]:
        first, *others = self.waiting
        batch, longest = [first], len(first.prompt.ids)
        for order in others:
            width = max(longest, len(order.prompt.ids))
            is_alike = (order.temperature, order.most) == (first.temperature, first.most)
            if is_alike and width * (len(batch) + 1) <= MOST_TOKENS:
                batch, longest = [*batch, order], width
        for order in batch:
            self.waiting.remove(order)
        return batch

    def answer_some(self) -> None:
        if not self.waiting:
            return
        batch = self.next_batch()
        prompts, seeds = [order.prompt for order in batch], [order.seed for order in batch]
        try:
            actions = sample(self.policy, prompts, seeds, batch[0].temperature, batch[0].most)
        except Exception as fault:
            for order in batch:
                order.reply.set_exception(fault)
        else:
            for order, action in zip(batch, actions, strict=True):
                order.reply.set_result(action)

    def reply_to(self, order: Order) -> Action:
        self.waiting.append(order)
        self.worker.submit(self.answer_some)
        return order.reply.result()
