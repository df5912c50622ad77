// A baseline for Nest's cost per command: a route, the CommandBus, an aggregate, one event and a saga's command.
// It validates nothing and stores nothing.

import 'reflect-metadata';
import { Body, Controller, Get, HttpCode, Module, Post } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  AggregateRoot,
  CommandBus,
  CommandHandler,
  CqrsModule,
  EventPublisher,
  ofType,
  Saga,
} from '@nestjs/cqrs';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { map } from 'rxjs';

class Append {
  constructor(messages) {
    this.messages = messages;
  }
}
class Appended {}
class FollowUp {}
class Session extends AggregateRoot {}

class AppendHandler {
  constructor(publisher) {
    this.publisher = publisher;
  }

  async execute({ messages }) {
    const session = this.publisher.mergeObjectContext(new Session());
    session.apply(new Appended());
    session.commit();
    return { entries: messages.map((_, at) => `e${at}`) };
  }
}

class FollowUpHandler {
  async execute() {}
}

class Sagas {
  followUp = (events) =>
    events.pipe(
      ofType(Appended),
      map(() => new FollowUp()),
    );
}

class Routes {
  constructor(commands) {
    this.commands = commands;
  }

  ready() {}

  append({ messages }) {
    return this.commands.execute(new Append(messages));
  }
}

class App {}

// Decorators are applied by hand, since Node does not support their syntax.
const injects = (...types) => Reflect.metadata('design:paramtypes', types);
const route = (name, ...decorators) =>
  Reflect.decorate(
    decorators,
    Routes.prototype,
    name,
    Object.getOwnPropertyDescriptor(Routes.prototype, name),
  );

route('ready', Get('ready'));
route('append', Post('v1/sessions/:key/messages'), HttpCode(200));
Body()(Routes.prototype, 'append', 0);
Saga()(Sagas.prototype, 'followUp');
Reflect.decorate([Controller(), injects(CommandBus)], Routes);
Reflect.decorate([CommandHandler(Append), injects(EventPublisher)], AppendHandler);
Reflect.decorate([CommandHandler(FollowUp)], FollowUpHandler);
Module({
  imports: [CqrsModule.forRoot()],
  controllers: [Routes],
  providers: [AppendHandler, FollowUpHandler, Sagas],
})(App);

const app = await NestFactory.create(App, new FastifyAdapter(), { logger: false });
await app.listen(Number(process.argv[2]), '127.0.0.1');
